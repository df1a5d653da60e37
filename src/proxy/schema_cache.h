/* Which names are pail's: its tables, and the views of them. A schema snapshot does not change once
 * made. */
#ifndef PAIL_PROXY_SCHEMA_CACHE_H
#define PAIL_PROXY_SCHEMA_CACHE_H

#include "cql/parser/dml.h"
#include "proxy/cached_table.h"

typedef struct View {
    Schema key;
    ProxyTable *base;
    bool has_every_row; /* its WHERE says no more than IS NOT NULL */
} View;

typedef struct SchemaSnapshot {
    Arena arena;
    size_t users;
    uint64_t edition;
    uint64_t epoch;
    ProxyTable **tables;
    size_t table_count;
    View *views;
    size_t view_count;
    QualifiedName *functions; /* that users have defined */
    size_t function_count;
} SchemaSnapshot;

/* Keeps a worker's schema snapshot current. Starts zeroed, but for the first. */
typedef struct SchemaCache {
    Process *process;
    SchemaSnapshot *snapshot;
    int64_t version; /* of the control state that the schema snapshot holds for */
    uint64_t epoch;  /* rises whenever the cluster's schema may have changed */
    Task loading;
    Task checking;
    Millis cut_off_at; /* the process's last reading of the state, if no later one could be had */
} SchemaCache;

/* May yield. */
void schema_cache_destroy(SchemaCache *schema_cache);

/* Has the next request look at the schema again. */
void schema_cache_invalidate(SchemaCache *schema_cache);

/* Gives the schema snapshot for the process's state as it is on return. It needs no lease. May
 * yield. */
Status schema_cache_take(SchemaCache *schema_cache, SchemaSnapshot **snapshot, Error *error);
void snapshot_release(SchemaSnapshot *snapshot);

/* Each gives NULL if the name is not one of those. */
ProxyTable *snapshot_find_table(const SchemaSnapshot *snapshot, QualifiedName name);
const View *snapshot_find_view(const SchemaSnapshot *snapshot, QualifiedName name);

/* Fails if a call may be to a user's function that has the name of one of the database's. */
Status snapshot_check_functions(const SchemaSnapshot *snapshot, const Script *script, Error *error);

#endif
