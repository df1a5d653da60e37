/* The tables that a long-running node keeps open, as they come, change and go. */
#ifndef PAIL_TABLE_SHELF_H
#define PAIL_TABLE_SHELF_H

#include "table/table.h"

typedef struct ShelfEntry {
    const char *name;
    const char *id;
    Size target;
} ShelfEntry;

typedef struct ShelfList {
    ShelfEntry *items;
    size_t count;
} ShelfList;

typedef struct Shelved Shelved;

/* Starts zeroed, but for the first. */
typedef struct Shelf {
    Node *node;
    Arena arena;
    Definition *definitions;
    size_t definition_count;
    int64_t version; /* of the control state that those hold for */
    Shelved *open;
} Shelf;

/* No table may be in use. */
void shelf_destroy(Shelf *shelf);

/* The tables that are ready, as of the node's state, in the arena. May yield. */
Status shelf_list(Shelf *shelf, Arena *arena, ShelfList *list, Error *error);

/* The full name of the one table that is called so, with or without its keyspace; or NULL. */
Status shelf_find(Shelf *shelf, const char *typed, Arena *arena, const char **name, Error *error);

/* By its full name. The table stays open until it is released. May yield. */
Status shelf_take(Shelf *shelf, const char *name, Table **table, Error *error);
void shelf_release(Shelf *shelf, Table *table);

#endif
