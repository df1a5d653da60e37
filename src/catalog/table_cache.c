#include "catalog/table_cache.h"

#include "catalog/open_table.h"

struct CachedTable {
    Table *table;
    size_t users;
    CachedTable *next;
};

void table_cache_destroy(TableCache *table_cache)
{
    while (table_cache->open != NULL) {
        CachedTable *cached = table_cache->open;

        table_cache->open = cached->next;
        table_close(cached->table);
        free(cached);
    }
    arena_destroy(&table_cache->arena);
}

static bool is_current(const TableCache *table_cache, const Table *table)
{
    for (size_t i = 0; i < table_cache->definition_count && !table->is_outdated; i++) {
        const Definition *listed = &table_cache->definitions[i];

        if (strcmp(listed->id, table->definition.id) == 0) {
            return listed->state == TABLE_READY && listed->revision == table->definition.revision;
        }
    }
    return false;
}

static void close_unused(TableCache *table_cache)
{
    for (CachedTable **link = &table_cache->open; *link != NULL;) {
        CachedTable *cached = *link;

        if (cached->users > 0 || is_current(table_cache, cached->table)) {
            link = &cached->next;
            continue;
        }
        *link = cached->next;
        table_close(cached->table);
        free(cached);
    }
}

static Status catch_up(TableCache *table_cache, Error *error)
{
    int64_t version = table_cache->process->state.version;
    TableCache fresh = {table_cache->process, .version = version};

    if (table_cache->version == version) {
        return STATUS_OK;
    }

    Status status = definition_read_all(table_cache->process->store, &fresh.arena,
                                        &fresh.definitions, &fresh.definition_count, error);

    if (status != STATUS_OK || table_cache->version >= version) {
        arena_destroy(&fresh.arena);
        return status;
    }
    fresh.open = table_cache->open;
    arena_destroy(&table_cache->arena);
    *table_cache = fresh;
    close_unused(table_cache);
    return STATUS_OK;
}

Status table_cache_list(TableCache *table_cache, Arena *arena, TableCacheList *list, Error *error)
{
    TRY(catch_up(table_cache, error));
    *list = (TableCacheList){ARENA_ARRAY(arena, TableCacheEntry, table_cache->definition_count)};
    for (size_t i = 0; i < table_cache->definition_count; i++) {
        const Definition *listed = &table_cache->definitions[i];

        if (listed->state == TABLE_READY) {
            list->items[list->count++] =
                (TableCacheEntry){definition_name(&listed->schema, arena),
                                  arena_string(arena, bytes_of_string(listed->id)), listed->target};
        }
    }
    return STATUS_OK;
}

Status table_cache_find(TableCache *table_cache, const char *typed, Arena *arena, const char **name,
                        Error *error)
{
    size_t match_count = 0;
    TableCacheList list;

    TRY(table_cache_list(table_cache, arena, &list, error));
    for (size_t i = 0; i < list.count; i++) {
        const TableCacheEntry *entry = &list.items[i];
        const char *dot = strchr(entry->name, '.');

        if (strcmp(entry->name, typed) == 0) {
            *name = entry->name;
            return STATUS_OK;
        }
        if (dot != NULL && strcmp(dot + 1, typed) == 0 && match_count++ == 0) {
            *name = entry->name;
        }
    }
    if (match_count != 1) {
        *name = NULL;
    }
    return STATUS_OK;
}

static Table *take_open(TableCache *table_cache, const char *name)
{
    for (CachedTable *cached = table_cache->open; cached != NULL; cached = cached->next) {
        if (strcmp(cached->table->name, name) == 0 && is_current(table_cache, cached->table)) {
            cached->users++;
            return cached->table;
        }
    }
    return NULL;
}

Status table_cache_take(TableCache *table_cache, const char *name, Table **table, Error *error)
{
    Table *opened;

    TRY(catch_up(table_cache, error));
    *table = take_open(table_cache, name);
    if (*table != NULL) {
        return STATUS_OK;
    }
    TRY(table_open(table_cache->process, name, &opened, error));

    /* Another fiber may have opened it meanwhile. */
    *table = take_open(table_cache, name);
    if (*table != NULL) {
        table_close(opened);
        return STATUS_OK;
    }

    CachedTable *cached = memory_new(1, sizeof *cached);

    *cached = (CachedTable){opened, 1, table_cache->open};
    table_cache->open = cached;
    *table = opened;
    return STATUS_OK;
}

void table_cache_release(TableCache *table_cache, Table *table)
{
    CachedTable *cached = table_cache->open;

    while (cached->table != table) {
        cached = cached->next;
    }
    if (--cached->users == 0 && !is_current(table_cache, table)) {
        close_unused(table_cache);
    }
}
