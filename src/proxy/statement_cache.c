#include "proxy/statement_cache.h"

#include "runtime/random.h"

#include <xxhash.h>

void statement_cache_init(StatementCache *cache, size_t capacity)
{
    *cache = (StatementCache){.seed = (uint64_t)random_positive(), .capacity = capacity};
    TAILQ_INIT(&cache->by_age);
}

Status prepared_statement_new(Bytes key, Bytes prepared, uint64_t snapshot_number,
                              PreparedStatement **statement, Error *error)
{
    PreparedStatement *made = memory_new(1, sizeof *made);

    *made =
        (PreparedStatement){.arena.is_small = true, .snapshot_number = snapshot_number, .users = 1};
    made->key = arena_copy(&made->arena, key);
    made->reply_body = arena_copy(&made->arena, prepared);
    if (description_parse(made->reply_body, &made->arena, &made->description, error) != STATUS_OK) {
        prepared_statement_release(made);
        return STATUS_FAILED;
    }
    *statement = made;
    return STATUS_OK;
}

void prepared_statement_release(PreparedStatement *statement)
{
    if (--statement->users == 0) {
        arena_destroy(&statement->arena);
        free(statement);
    }
}

static struct StatementBucket *bucket_of(StatementCache *cache, Bytes key)
{
    return &cache->buckets[XXH3_64bits_withSeed(key.data, key.size, cache->seed) %
                           STATEMENT_BUCKETS];
}

static void evict(StatementCache *cache, PreparedStatement *statement)
{
    LIST_REMOVE(statement, in_bucket);
    TAILQ_REMOVE(&cache->by_age, statement, by_age);
    cache->size -= statement->size;
    prepared_statement_release(statement);
}

static void shrink_to(StatementCache *cache, size_t size)
{
    for (PreparedStatement *oldest = TAILQ_FIRST(&cache->by_age);
         oldest != NULL && cache->size > size;) {
        PreparedStatement *next = TAILQ_NEXT(oldest, by_age);

        evict(cache, oldest);
        oldest = next;
    }
}

void statement_cache_destroy(StatementCache *cache)
{
    shrink_to(cache, 0);
}

PreparedStatement *statement_cache_find(StatementCache *cache, Bytes key)
{
    PreparedStatement *statement = LIST_FIRST(bucket_of(cache, key));

    while (statement != NULL && !bytes_equal(statement->key, key)) {
        statement = LIST_NEXT(statement, in_bucket);
    }
    if (statement != NULL) {
        TAILQ_REMOVE(&cache->by_age, statement, by_age);
        TAILQ_INSERT_TAIL(&cache->by_age, statement, by_age);
    }
    return statement;
}

void statement_cache_forget(StatementCache *cache, Bytes key)
{
    PreparedStatement *statement = statement_cache_find(cache, key);

    if (statement != NULL) {
        evict(cache, statement);
    }
}

void statement_cache_put(StatementCache *cache, PreparedStatement *statement)
{
    statement->users++;
    statement->size = sizeof *statement + arena_size(&statement->arena);
    statement_cache_forget(cache, statement->key);
    shrink_to(cache, cache->capacity - MIN_OF(statement->size, cache->capacity));
    LIST_INSERT_HEAD(bucket_of(cache, statement->key), statement, in_bucket);
    TAILQ_INSERT_TAIL(&cache->by_age, statement, by_age);
    cache->size += statement->size;
}
