/* Which names are pail's: its tables, and the views of them. An atlas does not change once made. */
#ifndef PAIL_PROXY_ATLAS_H
#define PAIL_PROXY_ATLAS_H

#include "cql/dml.h"
#include "proxy/managed.h"

typedef struct View {
    Schema key;
    Managed *base;
    bool has_every_row; /* its WHERE says no more than IS NOT NULL */
} View;

typedef struct Atlas {
    Arena arena;
    size_t users;
    uint64_t edition;
    uint64_t epoch;
    Managed **tables;
    size_t table_count;
    View *views;
    size_t view_count;
    QualifiedName *functions; /* that users have defined */
    size_t function_count;
} Atlas;

/* Keeps a worker's atlas current. Starts zeroed, but for the first. */
typedef struct Cartographer {
    Node *node;
    Atlas *atlas;
    int64_t version; /* of the control state that the atlas holds for */
    uint64_t epoch;  /* rises whenever the cluster's schema may have changed */
    Task drawing;
    Task checking;
    Millis cut_off_at; /* the node's last reading of the state, if no later one could be had */
} Cartographer;

/* May yield. */
void cartographer_destroy(Cartographer *cartographer);

/* Has the next request look at the schema again. */
void atlas_doubt(Cartographer *cartographer);

/* Gives the atlas for the node's state as it is on return. It needs no lease. May yield. */
Status atlas_take(Cartographer *cartographer, Atlas **atlas, Error *error);
void atlas_release(Atlas *atlas);

/* Each gives NULL if the name is not one of those. */
Managed *atlas_find_table(const Atlas *atlas, QualifiedName name);
const View *atlas_find_view(const Atlas *atlas, QualifiedName name);

/* Fails if a call may be to a user's function that has the name of one of the database's. */
Status atlas_check_functions(const Atlas *atlas, const Script *script, Error *error);

#endif
