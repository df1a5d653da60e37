/* A table of pail's, as one worker knows it. It is opened when a statement first names it. */
#ifndef PAIL_PROXY_MANAGED_H
#define PAIL_PROXY_MANAGED_H

#include "cql/skim.h"
#include "move/rehearsal.h"
#include "table/table.h"

enum { REMEMBERED_OBJECTIONS = 256 };

typedef struct Managed {
    Arena arena;
    size_t users;
    Node *node;
    QualifiedName name;
    Definition listed; /* only its id, state and revision, and whether it has a reference */
    Table *table;      /* NULL until it has been opened */

    /* How the last look at the origin went. */
    Status following;
    Error obstacle;
    uint64_t followed_epoch;
    Millis followed_at;
    bool is_following;
    Signal followed;

    /* How the last proof of pail's own rights went. A denial takes it back. */
    bool has_rights;
    Error denial;
    uint64_t proved_epoch;
    Millis proved_at;
    bool is_proving;
    Signal proved;

    int64_t rehearsal_version;
    bool is_rehearsing;
    uint64_t objections[REMEMBERED_OBJECTIONS]; /* hashes of those that are on record */
} Managed;

Managed *managed_new(Node *node, const Definition *definition);
void managed_release(Managed *managed);

/* Whether it still stands for the table that has this definition. */
bool managed_is_current(const Managed *managed, const Definition *definition);

/*
 * Opens the table, and follows its origin once in each epoch of the schema. STATUS_MISUSE if it
 * cannot be served, and STATUS_CONFLICT if it has been altered, so that a new one is needed. The
 * rest may yield.
 */
Status managed_get_ready(Managed *managed, uint64_t epoch, Error *error);

/*
 * For a table that is ready: why pail's role may not use it, until the next yield; or NULL. That is
 * tried once in each epoch of the schema, and every few seconds while it may not.
 */
const char *managed_find_denial(Managed *managed, uint64_t epoch);

/* Inside a request. */
Status managed_ask_if_rehearsing(Managed *managed, bool *is_rehearsing, Error *error);

/* Records the objection, unless this worker already has. */
void managed_object(Managed *managed, Objection objection);

#endif
