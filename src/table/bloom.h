/*
 * A Bloom filter of keys' hashes. It may wrongly say yes, under once in 1,000 times up to a million
 * keys, and never wrongly says no.
 */
#ifndef PAIL_TABLE_BLOOM_H
#define PAIL_TABLE_BLOOM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Bloom {
    uint64_t *words;
    size_t word_count; /* a power of two */
    size_t key_count;  /* not counting those that it already said yes to */
} Bloom;

/* It starts at its largest, 4 MiB, since nobody knows how many keys will come. */
void bloom_init(Bloom *filter);

/* A zeroed filter may be destroyed too. */
void bloom_destroy(Bloom *filter);

void bloom_add(Bloom *filter, uint64_t hash);
bool bloom_may_hold(const Bloom *filter, uint64_t hash);

/* Gives back the memory that twice the keys so far would not need. */
void bloom_shrink(Bloom *filter);

/* Whether so many keys came after it shrank that a new filter would be wrong less often. */
bool bloom_is_outgrown(const Bloom *filter);

#endif
