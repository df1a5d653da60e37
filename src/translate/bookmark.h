/*
 * The paging state that applications get: the last key, and how many rows came before. It holds on
 * any proxy and under any layout. They hand it to their users, so nothing in it is trusted.
 */
#ifndef PAIL_TRANSLATE_BOOKMARK_H
#define PAIL_TRANSLATE_BOOKMARK_H

#include "table/cursor.h"

typedef struct Bookmark {
    const Cell *tenant; /* NULL at the start */
    Row key;
    uint64_t taken;
    uint64_t taken_of_tenant;
    Size scanned;
} Bookmark;

Cell bookmark_encode(const Schema *schema, const Bookmark *bookmark, Arena *arena);

/* False unless the state is whole, is of this table, and has well-formed keys. Borrows it. */
bool bookmark_decode(const Schema *schema, Cell state, Arena *arena, Bookmark *bookmark);

#endif
