#include "unit.h"

#include "bulk/sorter.h"
#include "runtime/fiber.h"

enum { ITEM_COUNT = 200000, KEY_SIZE = 2, VALUE_SIZE = 4 };

/* cmocka cannot jump out of a fiber, so the findings are checked afterwards. */
typedef struct Sorting {
    size_t memory;
    Status status;
    size_t read_count;
    size_t out_of_order;
} Sorting;

/* The value counts the items, so key and value together rise if the sort is stable. */
static Status read_all(Sorting *sorting, Sorter *sorter, Error *error)
{
    int64_t previous = -1;
    SortItem item;
    bool found;

    TRY(sorter_rewind(sorter, error));
    TRY(sorter_next(sorter, &item, &found, error));
    while (found) {
        int64_t rank = (int64_t)(big_endian_load(item.key.data, KEY_SIZE) << 32 |
                                 big_endian_load(item.value.data, VALUE_SIZE));

        sorting->out_of_order += rank <= previous;
        sorting->read_count++;
        previous = rank;
        TRY(sorter_next(sorter, &item, &found, error));
    }
    return STATUS_OK;
}

static Status fill_and_read_twice(Sorting *sorting, Sorter *sorter, Error *error)
{
    uint64_t seed = 4;
    uint8_t key[KEY_SIZE];
    uint8_t value[VALUE_SIZE];

    for (uint64_t i = 0; i < ITEM_COUNT; i++) {
        big_endian_store(key, KEY_SIZE, unit_random(&seed));
        big_endian_store(value, VALUE_SIZE, i);
        TRY(sorter_add(sorter, (SortItem){{key, KEY_SIZE}, {value, VALUE_SIZE}}, error));
    }
    TRY(read_all(sorting, sorter, error));
    return read_all(sorting, sorter, error);
}

static void sort(void *argument)
{
    Sorting *sorting = argument;
    Sorter *sorter = sorter_new(sorting->memory);
    Error error;

    sorting->status = fill_and_read_twice(sorting, sorter, &error);
    sorter_free(sorter);
}

UNIT_TEST(the_sort_is_stable_in_one_run_and_over_several_levels_of_them)
{
    static const size_t memories[] = {64 * MIB, 2 * MIB, 256 * KIB};

    for (size_t i = 0; i < COUNT_OF(memories); i++) {
        Sorting sorting = {.memory = memories[i]};

        loop_run(sort, &sorting);
        ASSERT_OK(sorting.status);
        assert_int_equal(sorting.read_count, 2 * ITEM_COUNT);
        assert_int_equal(sorting.out_of_order, 0);
    }
}

int run_sorter_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sort_is_stable_in_one_run_and_over_several_levels_of_them),
    };

    return cmocka_run_group_tests_name("sorter", tests, NULL, NULL);
}
