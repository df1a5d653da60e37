#include "unit.h"

#include "store/sqlite/row_format.h"

enum { CELL_COUNT = 4, KEY_COUNT = 1 };

static Bytes encode(const Cell *row, Stamp stamp, Arena *arena)
{
    Buffer record = {0};

    record_encode(row, CELL_COUNT, stamp, &record);
    return buffer_finish(&record, arena);
}

static Bytes merge(Bytes left, Bytes right, Arena *arena)
{
    Buffer record = {0};

    assert_true(record_merge(left, right, &record));
    return buffer_finish(&record, arena);
}

static Bytes random_record(uint64_t *seed, Arena *arena)
{
    Cell choices[] = {CELL_NULL, CELL_UNSET, bytes_of_string(""), bytes_of_string("a")};
    Cell row[CELL_COUNT] = {bytes_of_string("key")};
    Stamp stamp = {.written = (int64_t)(unit_random(seed) % 3)};

    stamp.expires = unit_random(seed) % 3;
    for (size_t i = KEY_COUNT; i < CELL_COUNT; i++) {
        row[i] = choices[unit_random(seed) % COUNT_OF(choices)];
    }
    return encode(row, stamp, arena);
}

UNIT_TEST(writes_merge_to_the_same_row_in_any_order)
{
    uint64_t seed = 3;
    Arena arena = {0};

    for (int round = 0; round < 5000; round++) {
        Bytes first = random_record(&seed, &arena);
        Bytes second = random_record(&seed, &arena);
        Bytes third = random_record(&seed, &arena);
        Bytes forward = merge(merge(first, second, &arena), third, &arena);
        Bytes backward = merge(merge(third, second, &arena), first, &arena);

        assert_true(bytes_equal(forward, backward));
        assert_true(bytes_equal(forward, merge(forward, second, &arena)));
    }
    arena_destroy(&arena);
}

UNIT_TEST(each_cell_expires_and_is_deleted_by_its_own_stamp)
{
    Cell key = bytes_of_string("key");
    Cell value = bytes_of_string("value");
    Arena arena = {0};
    Bytes older = encode((Cell[]){key, value, value, CELL_UNSET}, (Stamp){10, 0}, &arena);
    Bytes newer = encode((Cell[]){key, CELL_UNSET, CELL_NULL, value}, (Stamp){20, 100}, &arena);
    Bytes both = merge(older, newer, &arena);
    Buffer purged = {0};
    Cell row[CELL_COUNT];
    bool alive;

    assert_true(record_decode(both, KEY_COUNT, 99, row, NULL, CELL_COUNT, &alive) && alive);
    assert_true(cells_equal(row, (Cell[]){key, value, CELL_NULL, value}, CELL_COUNT));
    assert_true(record_decode(both, KEY_COUNT, 100, row, NULL, CELL_COUNT, &alive) && alive);
    assert_true(cells_equal(row, (Cell[]){key, value, CELL_NULL, CELL_NULL}, CELL_COUNT));

    assert_true(record_purge(both, KEY_COUNT, 15, &purged));
    assert_true(record_decode(buffer_finish(&purged, &arena), KEY_COUNT, 100, row, NULL, CELL_COUNT,
                              &alive));
    assert_false(alive);
    arena_destroy(&arena);
}

int run_record_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_merge_to_the_same_row_in_any_order),
        cmocka_unit_test(each_cell_expires_and_is_deleted_by_its_own_stamp),
    };

    return cmocka_run_group_tests_name("record", tests, NULL, NULL);
}
