/* The tables that a long-running process keeps open, as they come, change and go. */
#ifndef PAIL_CATALOG_TABLE_CACHE_H
#define PAIL_CATALOG_TABLE_CACHE_H

#include "table/table.h"

typedef struct TableCacheEntry {
    const char *name;
    const char *id;
    Size target;
} TableCacheEntry;

typedef struct TableCacheList {
    TableCacheEntry *items;
    size_t count;
} TableCacheList;

typedef struct CachedTable CachedTable;

/* Starts zeroed, but for the first. */
typedef struct TableCache {
    Process *process;
    Arena arena;
    Definition *definitions;
    size_t definition_count;
    int64_t version; /* of the control state that those hold for */
    CachedTable *open;
} TableCache;

/* No table may be in use. */
void table_cache_destroy(TableCache *table_cache);

/* The tables that are ready, as of the process's state, in the arena. May yield. */
Status table_cache_list(TableCache *table_cache, Arena *arena, TableCacheList *list, Error *error);

/* The full name of the one table that is called so, with or without its keyspace; or NULL. */
Status table_cache_find(TableCache *table_cache, const char *typed, Arena *arena, const char **name,
                        Error *error);

/* By its full name. The table stays open until it is released. May yield. */
Status table_cache_take(TableCache *table_cache, const char *name, Table **table, Error *error);
void table_cache_release(TableCache *table_cache, Table *table);

#endif
