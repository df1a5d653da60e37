/* The file of tokens: a JSON object a line. These calls block the thread. */
#ifndef PAIL_HTTP_TOKENS_H
#define PAIL_HTTP_TOKENS_H

#include "runtime/arena.h"
#include "runtime/clock.h"

#include <sys/stat.h>

/* Each may do all that those before it may. */
typedef enum Role { ROLE_NONE, ROLE_READ, ROLE_WRITE, ROLE_ADMIN } Role;

/* Ends with NULL. */
extern const char *const role_names[];

typedef struct Bearer {
    const char *name;
    Role role;
    const char *table;   /* NULL for any */
    const char **tenant; /* a text for each column of the key */
    size_t tenant_count; /* 0 for any */
    Bytes digest;        /* the SHA-256 of the token */
} Bearer;

/* Starts zeroed, but for the path. */
typedef struct Keyring {
    const char *path;
    Arena arena;
    Bearer *bearers; /* by digest */
    size_t count;
    struct stat seen;
    Millis next_look;
} Keyring;

/* After a failure, no token holds. */
Status keyring_load(Keyring *keyring, Error *error);
void keyring_destroy(Keyring *keyring);

/* Loads the file again if that has changed. Copies the bearer into the arena. */
bool keyring_find(Keyring *keyring, Bytes token, Arena *arena, Bearer *bearer);

/* Makes a token for the bearer, and adds its digest to the file. */
Status tokens_issue(const char *path, Bearer bearer, Arena *arena, const char **token,
                    Error *error);

#endif
