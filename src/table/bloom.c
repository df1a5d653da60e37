#include "table/bloom.h"

#include "runtime/memory.h"

enum {
    FEWEST_WORDS = 1024,
    MOST_WORDS = 512 * 1024,
    KEYS_PER_WORD = 2,
    ROOM_TO_GROW = 2,
    BITS_PER_KEY = 5,
};

void bloom_init(Bloom *filter)
{
    *filter = (Bloom){memory_new(MOST_WORDS, sizeof *filter->words), MOST_WORDS};
}

void bloom_destroy(Bloom *filter)
{
    free(filter->words);
    *filter = (Bloom){0};
}

/* A key's bits are all in one word, so a test touches one cache line. */
static uint64_t bits_of(uint64_t hash)
{
    uint64_t bits = 0;

    for (int i = 0; i < BITS_PER_KEY; i++) {
        bits |= (uint64_t)1 << (hash >> (32 + 6 * i) & 63);
    }
    return bits;
}

static uint64_t *word_of(const Bloom *filter, uint64_t hash)
{
    return &filter->words[hash & (filter->word_count - 1)];
}

bool bloom_may_hold(const Bloom *filter, uint64_t hash)
{
    return (~*word_of(filter, hash) & bits_of(hash)) == 0;
}

void bloom_add(Bloom *filter, uint64_t hash)
{
    if (!bloom_may_hold(filter, hash)) {
        *word_of(filter, hash) |= bits_of(hash);
        filter->key_count++;
    }
}

/*
 * An index loses its top bits, so each word that goes is merged into the one that takes its keys.
 */
void bloom_shrink(Bloom *filter)
{
    size_t old_count = filter->word_count;
    size_t needed = MAX_OF(ROOM_TO_GROW * filter->key_count / KEYS_PER_WORD, FEWEST_WORDS);

    while (filter->word_count / 2 >= needed) {
        filter->word_count /= 2;
    }
    for (size_t index = filter->word_count; index < old_count; index++) {
        filter->words[index % filter->word_count] |= filter->words[index];
    }
    filter->words = memory_resize(filter->words, filter->word_count, sizeof *filter->words);
}

bool bloom_is_outgrown(const Bloom *filter)
{
    return filter->word_count < MOST_WORDS &&
           filter->key_count > filter->word_count * KEYS_PER_WORD;
}
