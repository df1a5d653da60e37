/* A cache of prepared statements, of bounded size. The one that was used longest ago goes first. */
#ifndef PAIL_PROXY_MEMO_H
#define PAIL_PROXY_MEMO_H

#include "cql/reply.h"

#include <sys/queue.h>

typedef struct Recipe Recipe;

/* It does not change once it is in the cache, and lasts until its last user releases it. */
typedef struct Memo {
    Arena arena;
    Bytes key;
    Bytes prepared; /* the database's answer to PREPARE */
    Description description;
    uint64_t edition; /* of the atlas that it was made under */
    Recipe *recipe;   /* NULL for a shape */

    size_t users;
    size_t size;
    LIST_ENTRY(Memo) in_bucket;
    TAILQ_ENTRY(Memo) by_age;
} Memo;

enum { MEMO_BUCKETS = 2048 };

typedef struct Memos {
    LIST_HEAD(MemoBucket, Memo) buckets[MEMO_BUCKETS];
    TAILQ_HEAD(, Memo) by_age;
    uint64_t seed;
    size_t size;
    size_t capacity;
} Memos;

void memos_init(Memos *memos, size_t capacity);
void memos_destroy(Memos *memos);

/* Copies the bytes. The caller is its first user. */
Status memo_new(Bytes key, Bytes prepared, uint64_t edition, Memo **memo, Error *error);
void memo_release(Memo *memo);

/* NULL if there is none. Valid until the caller next yields, unless it counts itself as a user. */
Memo *memos_find(Memos *memos, Bytes key);

/* Takes the place of any that has the same key. */
void memos_put(Memos *memos, Memo *memo);
void memos_forget(Memos *memos, Bytes key);

#endif
