/* A table of pail's, as one worker knows it. It is opened when a statement first names it. */
#ifndef PAIL_PROXY_CACHED_TABLE_H
#define PAIL_PROXY_CACHED_TABLE_H

#include "cql/parser/outline.h"
#include "move/plan/rehearsal.h"
#include "table/table.h"

enum { REMEMBERED_OBJECTIONS = 256 };

typedef struct ProxyTable {
    Arena arena;
    size_t users;
    Process *process;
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
} ProxyTable;

ProxyTable *proxy_table_new(Process *process, const Definition *definition);
void proxy_table_release(ProxyTable *proxy_table);

/* Whether it still stands for the table that has this definition. */
bool proxy_table_is_current(const ProxyTable *proxy_table, const Definition *definition);

/*
 * Opens the table, and follows its origin once in each epoch of the schema. STATUS_MISUSE if it
 * cannot be served, and STATUS_CONFLICT if it has been altered, so that a new one is needed. The
 * rest may yield.
 */
Status proxy_table_get_ready(ProxyTable *proxy_table, uint64_t epoch, Error *error);

/*
 * For a table that is ready: why pail's role may not use it, until the next yield; or NULL. That is
 * tried once in each epoch of the schema, and every few seconds while it may not.
 */
const char *proxy_table_find_denial(ProxyTable *proxy_table, uint64_t epoch);

/* Inside a request. */
Status proxy_table_ask_if_rehearsing(ProxyTable *proxy_table, bool *is_rehearsing, Error *error);

/* Records the objection, unless this worker already has. */
void proxy_table_record_objection(ProxyTable *proxy_table, Objection objection);

#endif
