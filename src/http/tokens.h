/*
 * Reads and appends to the file of HTTP tokens, which has one JSON object on each line. These calls
 * block the thread.
 */
#ifndef PAIL_HTTP_TOKENS_H
#define PAIL_HTTP_TOKENS_H

#include "runtime/arena.h"
#include "runtime/clock.h"

#include <sys/stat.h>

/* Each role may do all that the roles before it may. */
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

/* The tokens of one file, in memory. Set the path, and zero the rest. */
typedef struct TokenFile {
    const char *path;
    Arena arena;
    Bearer *bearers; /* by digest */
    size_t count;
    struct stat seen;
    Millis next_check;
} TokenFile;

/* After a failure, no token is valid. */
Status token_file_load(TokenFile *tokens, Error *error);
void token_file_destroy(TokenFile *tokens);

/* Loads the file again if that has changed. Copies the bearer into the arena. */
bool token_file_find(TokenFile *tokens, Bytes token, Arena *arena, Bearer *bearer);

/* Makes a token for the bearer, and adds its digest to the file. */
Status tokens_issue(const char *path, Bearer bearer, Arena *arena, const char **token,
                    Error *error);

#endif
