#include "table/shelf.h"

struct Shelved {
    Table *table;
    size_t users;
    Shelved *next;
};

void shelf_destroy(Shelf *shelf)
{
    while (shelf->open != NULL) {
        Shelved *shelved = shelf->open;

        shelf->open = shelved->next;
        table_close(shelved->table);
        free(shelved);
    }
    arena_destroy(&shelf->arena);
}

static bool is_current(const Shelf *shelf, const Table *table)
{
    for (size_t i = 0; i < shelf->definition_count && !table->is_outdated; i++) {
        const Definition *listed = &shelf->definitions[i];

        if (strcmp(listed->id, table->definition.id) == 0) {
            return listed->state == TABLE_READY && listed->revision == table->definition.revision;
        }
    }
    return false;
}

static void close_unused(Shelf *shelf)
{
    for (Shelved **link = &shelf->open; *link != NULL;) {
        Shelved *shelved = *link;

        if (shelved->users > 0 || is_current(shelf, shelved->table)) {
            link = &shelved->next;
            continue;
        }
        *link = shelved->next;
        table_close(shelved->table);
        free(shelved);
    }
}

static Status catch_up(Shelf *shelf, Error *error)
{
    int64_t version = shelf->node->state.version;
    Shelf fresh = {shelf->node, .version = version};

    if (shelf->version == version) {
        return STATUS_OK;
    }

    Status status = definition_read_all(shelf->node->store, &fresh.arena, &fresh.definitions,
                                        &fresh.definition_count, error);

    if (status != STATUS_OK || shelf->version >= version) {
        arena_destroy(&fresh.arena);
        return status;
    }
    fresh.open = shelf->open;
    arena_destroy(&shelf->arena);
    *shelf = fresh;
    close_unused(shelf);
    return STATUS_OK;
}

Status shelf_list(Shelf *shelf, Arena *arena, ShelfList *list, Error *error)
{
    TRY(catch_up(shelf, error));
    *list = (ShelfList){ARENA_ARRAY(arena, ShelfEntry, shelf->definition_count)};
    for (size_t i = 0; i < shelf->definition_count; i++) {
        const Definition *listed = &shelf->definitions[i];

        if (listed->state == TABLE_READY) {
            list->items[list->count++] =
                (ShelfEntry){definition_name(&listed->schema, arena),
                             arena_string(arena, bytes_of_string(listed->id)), listed->target};
        }
    }
    return STATUS_OK;
}

Status shelf_find(Shelf *shelf, const char *typed, Arena *arena, const char **name, Error *error)
{
    size_t match_count = 0;
    ShelfList list;

    TRY(shelf_list(shelf, arena, &list, error));
    for (size_t i = 0; i < list.count; i++) {
        const ShelfEntry *entry = &list.items[i];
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

static Table *take_open(Shelf *shelf, const char *name)
{
    for (Shelved *shelved = shelf->open; shelved != NULL; shelved = shelved->next) {
        if (strcmp(shelved->table->name, name) == 0 && is_current(shelf, shelved->table)) {
            shelved->users++;
            return shelved->table;
        }
    }
    return NULL;
}

Status shelf_take(Shelf *shelf, const char *name, Table **table, Error *error)
{
    Table *opened;

    TRY(catch_up(shelf, error));
    *table = take_open(shelf, name);
    if (*table != NULL) {
        return STATUS_OK;
    }
    TRY(table_open(shelf->node, name, &opened, error));

    /* Another fiber may have opened it meanwhile. */
    *table = take_open(shelf, name);
    if (*table != NULL) {
        table_close(opened);
        return STATUS_OK;
    }

    Shelved *shelved = memory_new(1, sizeof *shelved);

    *shelved = (Shelved){opened, 1, shelf->open};
    shelf->open = shelved;
    *table = opened;
    return STATUS_OK;
}

void shelf_release(Shelf *shelf, Table *table)
{
    Shelved *shelved = shelf->open;

    while (shelved->table != table) {
        shelved = shelved->next;
    }
    if (--shelved->users == 0 && !is_current(shelf, table)) {
        close_unused(shelf);
    }
}
