/* Where a read stands. It is logical, so it holds on any node and under any layout. */
#ifndef PAIL_TABLE_CURSOR_H
#define PAIL_TABLE_CURSOR_H

#include "store/key_range.h"

#define NO_LIMIT UINT64_MAX

typedef struct Cursor {
    Row after;          /* the last clustering key read; NULL at the start */
    uint64_t remaining; /* of the limit; 0 once the read has ended */
} Cursor;

/* A cursor that has read something, as text that is safe in a URL or a command. */
const char *cursor_encode(const Schema *schema, Cursor cursor, Arena *arena);

/* Any text is safe here: a cursor can only move a read within its own tenant and range. */
Status cursor_decode(const Schema *schema, Bytes text, Arena *arena, Cursor *cursor, Error *error);

#endif
