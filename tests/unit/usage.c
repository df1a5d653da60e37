#include "unit.h"

#include "autopilot/bucket_usage.h"
#include "runtime/calendar.h"

enum { TARGET_ROWS = 100000, SAMPLE_ROWS = TARGET_ROWS / 200, SAMPLE_GAP = 1000 };

#define START INT64_C(1773100800000)

/* A bucket that has `loaded` rows gets a sample each second, and is asked right after the last. */
static bool will_cross(ReportKind kind, uint64_t loaded, int samples)
{
    Size target = {TARGET_ROWS, UINT32_MAX};
    Span month = {START, START + 30 * MILLIS_PER_DAY};
    BucketUsage usage = {.bucket = {month, {WIDTH_MONTH, 1}}, .size = {loaded}};
    Instant now = START;

    for (int i = 0; i < samples; i++) {
        UsageReport report = {kind, .size = {SAMPLE_ROWS}, .span = {now, now + 1},
                              .noticed_at = now};

        usage_add(&usage, &report, target);
        now += SAMPLE_GAP;
    }
    return usage_crossing(&usage, month, target, now) != INSTANT_END;
}

/* One write of a small tenant can be drawn as a sample, and then stands for hundreds of rows. */
UNIT_TEST(a_chance_sample_foretells_no_crossing)
{
    for (ReportKind kind = REPORT_LIVE; kind <= REPORT_LATE; kind++) {
        assert_false(will_cross(kind, 0, 1));
        assert_false(will_cross(kind, 0, 3));
        assert_false(will_cross(kind, TARGET_ROWS / 2, 1));
    }
}

UNIT_TEST(the_less_room_is_left_the_fewer_samples_foretell_a_crossing)
{
    for (ReportKind kind = REPORT_LIVE; kind <= REPORT_LATE; kind++) {
        assert_true(will_cross(kind, 0, 10));
        assert_true(will_cross(kind, TARGET_ROWS / 2, 5));
        assert_true(will_cross(kind, TARGET_ROWS * 95 / 100, 1));
    }
}

UNIT_TEST(tombstones_outlast_a_count_and_fill_a_bucket_whatever_its_target)
{
    Size target = {100 * TARGET_ROWS, UINT32_MAX};
    BucketUsage usage = {.bucket = {{START, START + MILLIS_PER_DAY}, {WIDTH_DAY, 1}}};
    UsageReport report = {REPORT_LIVE, .size = {200000}, .span = {START, START + 1},
                          .tombstones = 99000};

    usage_add(&usage, &report, target);
    usage_correct(&usage, (Size){2000}, START);
    assert_int_equal(usage.size.rows, 101000);
    assert_int_equal(usage_of_rows(&usage).rows, 2000);
    assert_true(usage_fullness(&usage, target) > 1);
}

int run_usage_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chance_sample_foretells_no_crossing),
        cmocka_unit_test(the_less_room_is_left_the_fewer_samples_foretell_a_crossing),
        cmocka_unit_test(tombstones_outlast_a_count_and_fill_a_bucket_whatever_its_target),
    };

    return cmocka_run_group_tests_name("usage", tests, NULL, NULL);
}
