#include "unit.h"

#include "runtime/fiber.h"
#include "store/cassandra/batcher.h"

typedef struct Trial {
    Splitting splitting;
    Buffer log; /* "first+count " as each batch starts, and "." as it ends */
} Trial;

static Status record_batch(void *context, size_t first, size_t count, Error *error)
{
    Trial *trial = context;

    (void)error;
    buffer_printf(&trial->log, "%zu+%zu ", first, count);
    fiber_sleep(0);
    buffer_add_byte(&trial->log, '.');
    return STATUS_OK;
}

/* One group is a row too long for a batch, and the next a byte too large. */
static void send_two_groups(void *argument)
{
    Trial *trial = argument;
    Arena arena = {0};
    Batcher batcher = {&arena, trial->splitting, record_batch, trial};
    Error error;

    for (size_t i = 0; i < 201; i++) {
        batcher_add(&batcher, i == 0, 1);
    }
    batcher_add(&batcher, true, 128 * KIB - 1);
    batcher_add(&batcher, false, 1);
    batcher_add(&batcher, false, 1);
    status_ignore(batcher_send(&batcher, &(Store){.parallelism = 8}, &error)); /* cannot fail */
    arena_destroy(&arena);
}

/* `at_once` are the batches that start before any has ended. */
static void check_batches(Splitting splitting, const char *at_once, const char *const *later)
{
    Trial trial = {splitting};
    Arena arena = {0};

    loop_run(send_two_groups, &trial);

    const char *log = buffer_finish_string(&trial.log, &arena);
    const char *first_end = strchr(log, '.');

    assert_string_equal(arena_string(&arena, bytes_of(log, (size_t)(first_end - log))), at_once);
    for (; *later != NULL; later++) {
        assert_non_null(strstr(first_end, *later));
    }
    arena_destroy(&arena);
}

UNIT_TEST(a_group_that_is_too_large_is_split_only_as_asked)
{
    check_batches(SPLIT_NEVER, "0+201 201+3 ", (const char *[]){NULL});
    check_batches(SPLIT_SEQUENTIAL, "0+200 201+2 ", (const char *[]){"200+1 ", "203+1 ", NULL});
    check_batches(SPLIT_PARALLEL, "0+200 200+1 201+2 203+1 ", (const char *[]){NULL});
}

int run_batcher_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_group_that_is_too_large_is_split_only_as_asked),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
