#include "unit.h"

#include "runtime/memory.h"
#include "table/bloom.h"

enum { STRANGERS = 1000000, STRANGERS_SEED = 99 };

/* The keys are a seeded sequence, which goes on from one call to the next. */
static void add_keys(Bloom *filter, uint64_t *seed, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        bloom_add(filter, unit_random(seed));
    }
}

static size_t count_hits(const Bloom *filter, uint64_t seed, size_t count)
{
    size_t hits = 0;

    for (size_t i = 0; i < count; i++) {
        hits += bloom_may_hold(filter, unit_random(&seed));
    }
    return hits;
}

UNIT_TEST(a_shrunk_filter_holds_every_key_and_few_others)
{
    static const size_t counts[] = {0, 1, 1024, 1025, 30000, 250000, 500000};

    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        Bloom filter;
        uint64_t seed = 0;

        bloom_init(&filter);
        add_keys(&filter, &seed, counts[i]);
        bloom_shrink(&filter);
        assert_in_range(filter.word_count * sizeof *filter.words, 1, 8 * KIB + 16 * counts[i]);

        add_keys(&filter, &seed, counts[i]);
        assert_false(bloom_is_outgrown(&filter));
        assert_int_equal(count_hits(&filter, 0, 2 * counts[i]), 2 * counts[i]);
        assert_in_range(count_hits(&filter, STRANGERS_SEED, STRANGERS), 0, STRANGERS / 1000);
        bloom_destroy(&filter);
    }
}

UNIT_TEST(new_keys_outgrow_a_filter_and_it_loses_none)
{
    enum { FEW = 100, MANY = 5000 };
    Bloom filter;
    uint64_t seed = 0;

    bloom_init(&filter);
    bloom_shrink(&filter);
    for (size_t round = 0; round < MANY; round++) {
        seed = 0;
        add_keys(&filter, &seed, FEW);
    }
    assert_false(bloom_is_outgrown(&filter));

    add_keys(&filter, &seed, MANY);
    assert_true(bloom_is_outgrown(&filter));
    assert_int_equal(count_hits(&filter, 0, FEW + MANY), FEW + MANY);
    bloom_destroy(&filter);
}

UNIT_TEST(the_largest_filter_is_never_outgrown)
{
    Bloom filter;
    uint64_t seed = 0;

    bloom_init(&filter);
    add_keys(&filter, &seed, 2000000);
    bloom_shrink(&filter);
    assert_int_equal(filter.word_count * sizeof *filter.words, 4 * MIB);
    assert_false(bloom_is_outgrown(&filter));
    bloom_destroy(&filter);
}

int run_key_filter_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shrunk_filter_holds_every_key_and_few_others),
        cmocka_unit_test(new_keys_outgrow_a_filter_and_it_loses_none),
        cmocka_unit_test(the_largest_filter_is_never_outgrown),
    };

    return cmocka_run_group_tests_name("key filter", tests, NULL, NULL);
}
