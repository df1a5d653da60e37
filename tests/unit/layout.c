#include "unit.h"

#include "layout/sizing.h"
#include "layout/time_column.h"

static const Width widths[] = {WIDTH_YEAR, WIDTH_MONTH, WIDTH_WEEK, WIDTH_DAY, 240, 90, 15, 1};

UNIT_TEST(widths_read_back_and_uneven_ones_are_refused)
{
    static const char *const refused[] = {"", "0h", "5h", "7m", "2d", "2mo", "1M", "-1h", "1", "h"};
    Width width;
    Error error;

    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        ASSERT_OK(width_parse(width_name(widths[i]).text, &width, &error));
        assert_int_equal(width, widths[i]);
    }
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_int_equal(width_parse(refused[i], &width, &error), STATUS_MISUSE);
    }
}

static void check_bucket_at(Width width, Instant instant)
{
    Span span = bucket_span(width, instant);
    Label label = bucket_label(width, instant);

    assert_true(span_contains(span, instant));
    assert_string_equal(bucket_label(width, span.from).text, label.text);
    assert_string_equal(bucket_label(width, span.to - 1).text, label.text);
    if (span.to != INSTANT_END) {
        assert_int_equal(bucket_span(width, span.to).from, span.to);
        assert_string_not_equal(bucket_label(width, span.to).text, label.text);
    }
}

UNIT_TEST(buckets_tile_all_of_time_and_each_has_one_label)
{
    uint64_t seed = 1;

    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        check_bucket_at(widths[i], INSTANT_FIRST);
        check_bucket_at(widths[i], INSTANT_LAST);
        for (int round = 0; round < 5000; round++) {
            Instant magnitude = (Instant)(unit_random(&seed) >> (2 + round % 60));

            check_bucket_at(widths[i], round % 7 < 3 ? -magnitude : magnitude);
        }
    }
}

UNIT_TEST(an_overlay_gives_each_instant_its_latest_segment)
{
    enum { LENGTH = 40 };
    uint64_t seed = 2;
    Arena arena = {0};
    Layout layout = {&(Segment){.span = SPAN_ALL}, 1};
    int64_t expected[LENGTH] = {0};

    for (int64_t generation = 1; generation < 500; generation++) {
        Instant from = (Instant)(unit_random(&seed) % LENGTH);
        Instant to = from + 1 + (Instant)(unit_random(&seed) % (uint64_t)(LENGTH - from));
        Segment change = {.span = {from, to}, .generation = generation};

        layout = layout_overlay(layout, (Layout){&change, 1}, &arena);
        for (Instant instant = 0; instant < LENGTH; instant++) {
            const Segment *segment = layout_segment_at(layout, instant);

            expected[instant] =
                span_contains(change.span, instant) ? generation : expected[instant];
            assert_true(span_contains(segment->span, instant));
            assert_int_equal(segment->generation, expected[instant]);
        }
    }
    arena_destroy(&arena);
}

UNIT_TEST(the_first_value_at_a_time_is_at_that_time)
{
    static const TimeColumn columns[] = {
        {TIME_KIND_INTEGER, 8, NANOS_PER_MILLI, 0, 1},
        {TIME_KIND_INTEGER, 4, NANOS_PER_SECOND, 0, 1},
        {TIME_KIND_INTEGER, 0, 1, 0, 1},
        {TIME_KIND_INTEGER, 8, NANOS_PER_MILLI, 1288834974657, 1 << 22},
        {TIME_KIND_DATE},
        {TIME_KIND_TIMEUUID},
    };
    Arena arena = {0};
    Bytes value;

    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        for (Instant day = -3000; day < 24000; day += 97) {
            Moment moment = (Moment)day * NANOS_PER_DAY;

            assert_true(time_column_first_at(&columns[i], moment, &arena, &value));
            assert_int_equal(time_column_instant(&columns[i], value), day * MILLIS_PER_DAY);
        }
    }

    /* An int of seconds ends in 2038. */
    assert_false(time_column_first_at(&columns[1], (Moment)25000 * NANOS_PER_DAY, &arena, &value));
    arena_destroy(&arena);
}

static Cut cut_for(int64_t rows, int64_t millis_apart, Size target)
{
    Sizing sizing;

    sizing_init(&sizing, WIDTH_MONTH);
    for (int64_t i = 0; i < rows; i++) {
        sizing_add(&sizing, i * millis_apart, 100);
    }
    return sizing_choose(&sizing, target);
}

UNIT_TEST(sizing_picks_the_widest_cut_that_fits)
{
    Size by_rows = {1000, UINT64_MAX};
    Size by_bytes = {UINT64_MAX, 100000};

    assert_true(cuts_equal(cut_for(5000, MILLIS_PER_HOUR, by_rows), (Cut){WIDTH_MONTH, 1}));
    assert_true(cuts_equal(cut_for(5000, MILLIS_PER_HOUR / 2, by_rows), (Cut){WIDTH_WEEK, 1}));
    assert_true(cuts_equal(cut_for(5000, MILLIS_PER_MINUTE, by_bytes), (Cut){720, 1}));
    assert_true(cuts_equal(cut_for(5000, 0, by_rows), (Cut){WIDTH_MONTH, 8}));
    assert_int_equal(cut_for(100000, 0, by_rows).shards, MAX_SHARDS);
}

int run_layout_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(widths_read_back_and_uneven_ones_are_refused),
        cmocka_unit_test(buckets_tile_all_of_time_and_each_has_one_label),
        cmocka_unit_test(an_overlay_gives_each_instant_its_latest_segment),
        cmocka_unit_test(the_first_value_at_a_time_is_at_that_time),
        cmocka_unit_test(sizing_picks_the_widest_cut_that_fits),
    };

    return cmocka_run_group_tests_name("layout", tests, NULL, NULL);
}
