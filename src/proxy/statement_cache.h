/* A cache of prepared statements, of bounded size. The one that was used longest ago goes first. */
#ifndef PAIL_PROXY_STATEMENT_CACHE_H
#define PAIL_PROXY_STATEMENT_CACHE_H

#include "cql/protocol/reply.h"

#include <sys/queue.h>

typedef struct Plan Plan;

/* It does not change once it is in the cache, and lasts until its last user releases it. */
typedef struct PreparedStatement {
    Arena arena;
    Bytes key;
    Bytes reply_body; /* the database's answer to PREPARE */
    Description description;
    uint64_t snapshot_number; /* of the schema snapshot that it was made under */
    Plan *plan;               /* NULL in the worker's `shapes` */

    size_t users;
    size_t size;
    LIST_ENTRY(PreparedStatement) in_bucket;
    TAILQ_ENTRY(PreparedStatement) by_age;
} PreparedStatement;

enum { STATEMENT_BUCKETS = 2048 };

typedef struct StatementCache {
    LIST_HEAD(StatementBucket, PreparedStatement) buckets[STATEMENT_BUCKETS];
    TAILQ_HEAD(, PreparedStatement) by_age;
    uint64_t seed;
    size_t size;
    size_t capacity;
} StatementCache;

void statement_cache_init(StatementCache *cache, size_t capacity);
void statement_cache_destroy(StatementCache *cache);

/* Copies the bytes. The caller is its first user. */
Status prepared_statement_new(Bytes key, Bytes prepared, uint64_t snapshot_number,
                              PreparedStatement **statement, Error *error);
void prepared_statement_release(PreparedStatement *statement);

/* NULL if there is none. Valid until the caller next yields, unless it counts itself as a user. */
PreparedStatement *statement_cache_find(StatementCache *cache, Bytes key);

/* Takes the place of any that has the same key. */
void statement_cache_put(StatementCache *cache, PreparedStatement *statement);
void statement_cache_forget(StatementCache *cache, Bytes key);

#endif
