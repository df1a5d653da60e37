/*
 * Parses JSON, and the CQL spelling of collections that cqlsh writes. Numbers stay text, which is
 * why this is not jansson's job: a decimal or a long id must not pass through a double.
 */
#ifndef PAIL_CQL_TEXT_LITERAL_H
#define PAIL_CQL_TEXT_LITERAL_H

#include "runtime/buffer.h"
#include "runtime/byte_reader.h"

enum { LITERAL_MAX_DEPTH = 64, LITERAL_MAX_ITEMS = 500000 };

typedef enum LiteralKind {
    LITERAL_NULL,
    LITERAL_STRING,
    LITERAL_WORD,     /* a number, a boolean, or anything else without quotes */
    LITERAL_SEQUENCE, /* [a, b], (a, b) or {a, b} */
    LITERAL_PAIRS,    /* {a: b}; the items are keys and values in turn */
} LiteralKind;

typedef struct Literal {
    LiteralKind kind;
    Bytes text; /* a string's content; the source text of anything else */
    struct Literal *items;
    size_t item_count;
} Literal;

typedef enum LiteralSyntax {
    LITERAL_JSON,
    LITERAL_JSON_OR_CQL,
    LITERAL_OWN_JSON, /* written by pail from a stored row: no limit on items */
} LiteralSyntax;

/* The result borrows from `text` and lives in the arena. */
Status literal_parse(Bytes text, LiteralSyntax syntax, Arena *arena, Literal *literal,
                     Error *error);

/* Takes `"name": value` off JSON that pail has written. False if that is not what comes next. */
bool literal_take_member(Reader *reader, Arena *arena, Literal *name, Literal *value);

/* Appends the text as a JSON string. */
void json_add_string(Buffer *out, Bytes text);

#endif
