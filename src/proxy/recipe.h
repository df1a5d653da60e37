/*
 * How a statement is to be run, under one atlas. The database judges each statement on a managed
 * table as if it were for the origin, so its errors and its metadata are the plain table's.
 */
#ifndef PAIL_PROXY_RECIPE_H
#define PAIL_PROXY_RECIPE_H

#include "proxy/exchange.h"
#include "translate/edit.h"
#include "translate/select.h"

typedef enum RecipeKind {
    RECIPE_RELAY,
    RECIPE_USE,
    RECIPE_SYSTEM, /* a read of the nodes' own tables */
    RECIPE_SELECT,
    RECIPE_WRITE,
    RECIPE_SCHEMA, /* an ALTER, TRUNCATE or DROP that concerns pail */
    RECIPE_REFUSED,
} RecipeKind;

struct Recipe {
    RecipeKind kind;
    Bytes text;
    const char *keyspace; /* in use; may be NULL */
    Skim skim;
    Managed **tables; /* that it concerns */
    size_t table_count;
    const char *refusal;
    Script script;
    Metadata result;
    Select select;
    Edit *edits; /* one for each statement of the script; without a table if that is not pail's */
};

/*
 * Borrows the text, the keyspace and the exchange's atlas. STATUS_CONFLICT if that is out of date.
 * Yields only for a statement that is not relayed.
 */
Status recipe_make(Exchange *exchange, Bytes text, const char *keyspace, Arena *arena,
                   Recipe **recipe, Error *error);

/* Parses a statement that is to run under pail's role. Fails, with the cause, if it may not. */
Status recipe_parse(const Exchange *exchange, const Recipe *recipe, Arena *arena, Script *script,
                    Error *error);

/* Lets a search by reference through the database's check for an index. */
Bytes recipe_allow_filtering(const Dml *dml, Bytes statement, Arena *arena);

/* The cause as it may be recorded: a syntax error would quote a value. */
const char *recipe_word_refusal(const Error *cause, Arena *arena);

#endif
