/* What the unit tests share. Each file runs its own group, and gives the number that failed. */
#ifndef PAIL_TESTS_UNIT_H
#define PAIL_TESTS_UNIT_H

#include "runtime/error.h"

/* cmocka wants these first. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define UNIT_TEST(name) static void name(void **state __attribute__((unused)))

#define ASSERT_OK(call) assert_int_equal(call, STATUS_OK)

/* A seeded sequence (SplitMix64), the same on every run. */
static inline uint64_t unit_random(uint64_t *seed)
{
    uint64_t mixed = *seed += 0x9e3779b97f4a7c15;

    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

int run_archive_tests(void);
int run_batcher_tests(void);
int run_key_filter_tests(void);
int run_layout_tests(void);
int run_move_tests(void);
int run_placement_tests(void);
int run_record_tests(void);
int run_runtime_tests(void);
int run_sorter_tests(void);
int run_usage_tests(void);

#endif
