#include "unit.h"

#include "runtime/calendar.h"
#include "runtime/memory.h"
#include "runtime/net/listener.h"
#include "runtime/task.h"

#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

UNIT_TEST(the_calendar_agrees_with_the_c_library)
{
    enum { DAYS_IN_400_YEARS = 146097, SECONDS_PER_DAY = 86400 };

    for (int64_t day = -DAYS_IN_400_YEARS; day < DAYS_IN_400_YEARS; day++) {
        time_t seconds = day * SECONDS_PER_DAY;
        Date date = calendar_date(day);
        IsoWeek week = calendar_iso_week(day);
        struct tm expected;
        char text[16];

        gmtime_r(&seconds, &expected);
        strftime(text, sizeof text, "%G%V", &expected);
        assert_int_equal(date.year, expected.tm_year + 1900);
        assert_int_equal(date.month, expected.tm_mon + 1);
        assert_int_equal(date.day, expected.tm_mday);
        assert_int_equal(week.year * 100 + week.week, strtol(text, NULL, 10));
        assert_int_equal(calendar_days(date), day);
    }
}

typedef struct Crowd {
    size_t failing; /* the index that fails */
    size_t started;
    size_t running;
    size_t most_running;
    Status status;
    Error error;
} Crowd;

static Status join_crowd(void *argument, size_t index, Error *error)
{
    Crowd *crowd = argument;

    crowd->started++;
    crowd->running++;
    crowd->most_running = MAX_OF(crowd->most_running, crowd->running);
    fiber_sleep(0);
    crowd->running--;
    return index == crowd->failing ? FAIL(error, "number %zu", index) : STATUS_OK;
}

static void run_crowd(void *argument)
{
    Crowd *crowd = argument;

    crowd->status = tasks_run(100, 7, join_crowd, crowd, &crowd->error);
}

UNIT_TEST(tasks_run_as_wide_as_asked_and_no_wider)
{
    Crowd crowd = {.failing = SIZE_MAX};

    loop_run(run_crowd, &crowd);
    ASSERT_OK(crowd.status);
    assert_int_equal(crowd.started, 100);
    assert_int_equal(crowd.most_running, 7);
}

enum { WIDE = 200 };

static Status fan_out_again(void *crowd, size_t index, Error *error)
{
    (void)index;
    return tasks_run(WIDE, WIDE, join_crowd, crowd, error);
}

static void run_nested_crowd(void *argument)
{
    Crowd *crowd = argument;

    crowd->status = tasks_run(WIDE, WIDE, fan_out_again, crowd, &crowd->error);
}

UNIT_TEST(nested_tasks_do_not_multiply_their_fibers)
{
    Crowd crowd = {.failing = SIZE_MAX};

    loop_run(run_nested_crowd, &crowd);
    ASSERT_OK(crowd.status);
    assert_int_equal(crowd.started, WIDE * WIDE);
    assert_in_range(crowd.most_running, WIDE, TASKS_MOST_HELPERS + 1);
}

UNIT_TEST(a_failed_task_stops_new_ones_and_waits_for_the_rest)
{
    Crowd crowd = {.failing = 20};

    loop_run(run_crowd, &crowd);
    assert_int_equal(crowd.status, STATUS_FAILED);
    assert_string_equal(crowd.error.message, "number 20");
    assert_in_range(crowd.started, 21, 20 + 2 * 7);
    assert_int_equal(crowd.running, 0);
}

typedef struct Burst {
    uint8_t *stack_pages[WIDE];
    Millis first_counted;
    size_t kept_at_first;
    size_t kept_after_rest;
} Burst;

static void note_stack(void *stack_page)
{
    uint8_t *frame = __builtin_frame_address(0);

    *(uint8_t **)stack_page = frame - (uintptr_t)frame % (uintptr_t)getpagesize();
}

static size_t count_mapped(const Burst *burst)
{
    size_t count = 0;

    for (size_t i = 0; i < WIDE; i++) {
        count += msync(burst->stack_pages[i], 1, MS_ASYNC) == 0;
    }
    return count;
}

static void burst_and_rest(void *argument)
{
    Burst *burst = argument;

    for (size_t i = 0; i < WIDE; i++) {
        fiber_start(note_stack, &burst->stack_pages[i]);
    }
    fiber_sleep(1);
    burst->kept_at_first = count_mapped(burst);
    burst->first_counted = clock_steady();
    fiber_sleep(FIBER_LONGEST_IDLE + 100);
    burst->kept_after_rest = count_mapped(burst);
}

UNIT_TEST(a_burst_of_fibers_gives_its_stacks_back)
{
    Burst burst = {0};
    Millis began = clock_steady();

    loop_run(burst_and_rest, &burst);
    assert_true(burst.kept_at_first == WIDE || burst.first_counted - began > FIBER_LONGEST_IDLE);
    assert_int_equal(burst.kept_after_rest, 0);
}

typedef struct Waits {
    Signal signal;
    bool unsignalled;
    bool signalled;
} Waits;

static void wake(void *argument)
{
    signal_wake(argument);
}

static void wait_twice(void *argument)
{
    Waits *waits = argument;

    waits->unsignalled = signal_await(&waits->signal, clock_after(1));
    fiber_start(wake, &waits->signal);
    waits->signalled = signal_await(&waits->signal, MILLIS_FOREVER);
}

UNIT_TEST(a_wait_ends_at_its_signal_or_its_deadline)
{
    Waits waits = {0};

    loop_run(wait_twice, &waits);
    assert_false(waits.unsignalled);
    assert_true(waits.signalled);
}

enum { CLIENT_COUNT = 8 };

typedef struct Queue {
    Listener listener;
    size_t accepted;
    size_t accepted_in_first_turn;
} Queue;

static void end_turn(void *argument)
{
    Queue *queue = argument;

    queue->accepted_in_first_turn = queue->accepted;
}

static void accept_all(void *argument)
{
    Queue *queue = argument;

    fiber_start(end_turn, queue);
    for (; queue->accepted < CLIENT_COUNT; queue->accepted++) {
        close(listener_accept(&queue->listener));
    }
}

UNIT_TEST(callers_that_wait_are_accepted_in_one_turn)
{
    int clients[CLIENT_COUNT];
    Queue queue = {0};
    Address loopback = {0};
    Error error;

    assert_true(address_parse("127.0.0.1", &loopback));
    ASSERT_OK(listener_open(&loopback, &queue.listener, &error));

    SystemAddress address = address_to_system(&queue.listener.address);

    for (size_t i = 0; i < CLIENT_COUNT; i++) {
        clients[i] = socket(AF_INET, SOCK_STREAM, 0);
        assert_int_equal(connect(clients[i], &address.any, sizeof address), 0);
    }
    loop_run(accept_all, &queue);
    assert_int_equal(queue.accepted_in_first_turn, CLIENT_COUNT);
    for (size_t i = 0; i < CLIENT_COUNT; i++) {
        close(clients[i]);
    }
    listener_close(&queue.listener);
}

int run_runtime_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_calendar_agrees_with_the_c_library),
        cmocka_unit_test(tasks_run_as_wide_as_asked_and_no_wider),
        cmocka_unit_test(nested_tasks_do_not_multiply_their_fibers),
        cmocka_unit_test(a_failed_task_stops_new_ones_and_waits_for_the_rest),
        cmocka_unit_test(a_burst_of_fibers_gives_its_stacks_back),
        cmocka_unit_test(callers_that_wait_are_accepted_in_one_turn),
        cmocka_unit_test(a_wait_ends_at_its_signal_or_its_deadline),
    };

    return cmocka_run_group_tests_name("runtime", tests, NULL, NULL);
}
