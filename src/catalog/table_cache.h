/*
 * Keeps tables open in a long-running process, so that requests share their caches. When the
 * control state changes it lists the tables again, and replaces those that were altered or dropped.
 * A replaced table stays open until its last user releases it.
 */
#ifndef PAIL_CATALOG_TABLE_CACHE_H
#define PAIL_CATALOG_TABLE_CACHE_H

#include "cql/parser/outline.h"
#include "table/table.h"

typedef struct CachedTable {
    Arena arena;
    size_t users;
    Process *process;
    QualifiedName name;
    const char *full_name;
    /* As last listed: only its id, state, revision, target, and whether it has left its origin. */
    Definition listed;
    bool has_reference;
    Table *table; /* NULL until it has been opened */
} CachedTable;

/* Set the process, and zero the rest. */
typedef struct TableCache {
    Process *process;
    int64_t version;      /* of the control state when the tables were listed */
    CachedTable **tables; /* in any state; good until the caller yields */
    size_t count;
} TableCache;

typedef struct TableCacheEntry {
    const char *name;
    const char *id;
    Size target;
} TableCacheEntry;

typedef struct TableCacheList {
    TableCacheEntry *items;
    size_t count;
} TableCacheList;

/* No table may be in use. */
void table_cache_destroy(TableCache *cache);

/* Brings `tables` up to the process's state. Yields only if that has changed. */
Status table_cache_refresh(TableCache *cache, Error *error);

/* Opens the table unless it is open. The caller must be one of its users. May yield. */
Status cached_table_open(CachedTable *cached, Error *error);
void cached_table_release(CachedTable *cached);

/* Lists the tables that are ready, in the arena. May yield. */
Status table_cache_list(TableCache *cache, Arena *arena, TableCacheList *list, Error *error);

/* Gives the full name of the one table that is called so, with or without its keyspace; or NULL. */
Status table_cache_find(TableCache *cache, const char *typed, Arena *arena, const char **name,
                        Error *error);

/* Gives the open table that has this full name, until it is released. May yield. */
Status table_cache_take(TableCache *cache, const char *name, Table **table, Error *error);
void table_cache_release(Table *table);

#endif
