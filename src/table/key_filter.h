/*
 * A Bloom filter of keys' hashes. It may wrongly say yes, under once in 1,000 times up to a million
 * keys, and never wrongly says no.
 */
#ifndef PAIL_TABLE_KEY_FILTER_H
#define PAIL_TABLE_KEY_FILTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct KeyFilter {
    uint64_t *words;
    size_t word_count; /* a power of two */
    size_t key_count;  /* not counting those that it already said yes to */
} KeyFilter;

/* It starts at its largest, 4 MiB, since nobody knows how many keys will come. */
void key_filter_init(KeyFilter *filter);

/* A zeroed filter may be destroyed too. */
void key_filter_destroy(KeyFilter *filter);

void key_filter_add(KeyFilter *filter, uint64_t hash);
bool key_filter_may_hold(const KeyFilter *filter, uint64_t hash);

/* Gives back the memory that twice the keys so far would not need. */
void key_filter_shrink(KeyFilter *filter);

/* Whether so many keys came after it shrank that a new filter would be wrong less often. */
bool key_filter_is_outgrown(const KeyFilter *filter);

#endif
