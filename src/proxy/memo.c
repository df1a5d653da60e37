#include "proxy/memo.h"

#include "runtime/random.h"

#include <xxhash.h>

void memos_init(Memos *memos, size_t capacity)
{
    *memos = (Memos){.seed = (uint64_t)random_positive(), .capacity = capacity};
    TAILQ_INIT(&memos->by_age);
}

Status memo_new(Bytes key, Bytes prepared, uint64_t edition, Memo **memo, Error *error)
{
    Memo *made = memory_new(1, sizeof *made);

    *made = (Memo){.arena.is_small = true, .edition = edition, .users = 1};
    made->key = arena_copy(&made->arena, key);
    made->prepared = arena_copy(&made->arena, prepared);
    if (description_parse(made->prepared, &made->arena, &made->description, error) != STATUS_OK) {
        memo_release(made);
        return STATUS_FAILED;
    }
    *memo = made;
    return STATUS_OK;
}

void memo_release(Memo *memo)
{
    if (--memo->users == 0) {
        arena_destroy(&memo->arena);
        free(memo);
    }
}

static struct MemoBucket *bucket_of(Memos *memos, Bytes key)
{
    return &memos->buckets[XXH3_64bits_withSeed(key.data, key.size, memos->seed) % MEMO_BUCKETS];
}

static void evict(Memos *memos, Memo *memo)
{
    LIST_REMOVE(memo, in_bucket);
    TAILQ_REMOVE(&memos->by_age, memo, by_age);
    memos->size -= memo->size;
    memo_release(memo);
}

static void shrink_to(Memos *memos, size_t size)
{
    for (Memo *oldest = TAILQ_FIRST(&memos->by_age); oldest != NULL && memos->size > size;) {
        Memo *next = TAILQ_NEXT(oldest, by_age);

        evict(memos, oldest);
        oldest = next;
    }
}

void memos_destroy(Memos *memos)
{
    shrink_to(memos, 0);
}

Memo *memos_find(Memos *memos, Bytes key)
{
    Memo *memo = LIST_FIRST(bucket_of(memos, key));

    while (memo != NULL && !bytes_equal(memo->key, key)) {
        memo = LIST_NEXT(memo, in_bucket);
    }
    if (memo != NULL) {
        TAILQ_REMOVE(&memos->by_age, memo, by_age);
        TAILQ_INSERT_TAIL(&memos->by_age, memo, by_age);
    }
    return memo;
}

void memos_forget(Memos *memos, Bytes key)
{
    Memo *memo = memos_find(memos, key);

    if (memo != NULL) {
        evict(memos, memo);
    }
}

void memos_put(Memos *memos, Memo *memo)
{
    memo->users++;
    memo->size = sizeof *memo + arena_size(&memo->arena);
    memos_forget(memos, memo->key);
    shrink_to(memos, memos->capacity - MIN_OF(memo->size, memos->capacity));
    LIST_INSERT_HEAD(bucket_of(memos, memo->key), memo, in_bucket);
    TAILQ_INSERT_TAIL(&memos->by_age, memo, by_age);
    memos->size += memo->size;
}
