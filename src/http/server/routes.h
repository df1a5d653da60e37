/* The table of routes: each one's handler, the token that it needs, and its parameters. */
#ifndef PAIL_HTTP_SERVER_ROUTES_H
#define PAIL_HTTP_SERVER_ROUTES_H

#include "http/handlers/handlers.h"

/* The narrowest token that may call a route: one with no limit, a table's, or a tenant's. */
typedef enum Scope { SCOPE_STORE, SCOPE_TABLE, SCOPE_TENANT } Scope;

typedef struct Endpoint {
    const char *method;
    const char *pattern;
    Handler *handle;
    Role role;
    Scope scope;
    const char *parameters; /* the names that it takes, between spaces */
} Endpoint;

/* The parts of a path that match the braces of its pattern. */
typedef struct Captures {
    Bytes names[2];
    Bytes values[2];
    size_t count;
} Captures;

/* Finds the route of the call's method and path, or refuses the call with a 404 or 405. */
Status routes_find(Call *call, const Endpoint **found, Captures *captures, Error *error);

#endif
