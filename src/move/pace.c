#include "move/pace.h"

#include "runtime/memory.h"

#include <stdbool.h>

enum {
    PAGES_PER_SECOND = 8,
    ROUND_TRIP_ROWS = 200, /* an empty page takes about as long as this many rows */
    SLOW_FACTOR = 3,
    QUICK_PAGE = 100, /* a page that takes less is no sign of trouble */
    MOST_RESTRAINT = 16,
    LONGEST_HOLDING_BACK = 30000,
    TRAFFIC_PERIOD = 200,
    BUSY_REQUESTS_PER_SECOND = 100,
    COURTEOUS_PAGE_ROWS = 250, /* a request behind such a page loses a few milliseconds */
};

static const double smoothing = 0.2;
static const double drift = 1.005; /* a lasting latency becomes the usual one, in time */
static const double first_restraint = 0.25;
static const double easing = 0.8;

void pace_heed_traffic(Pace *pace, Millis now, uint64_t served, size_t jobs)
{
    uint64_t passed = (uint64_t)(now - pace->looked_at);

    if (passed < TRAFFIC_PERIOD) {
        return;
    }

    bool is_busy =
        pace->looked_at != 0 && (served - pace->served) * 1000 / passed >= BUSY_REQUESTS_PER_SECOND;

    /* Together, the jobs then work half of the time. */
    pace->courtesy = is_busy && pace->rate == 0 ? (double)(2 * jobs - 1) : 0;
    pace->looked_at = now;
    pace->served = served;
}

size_t pace_page_size(const Pace *pace, size_t largest)
{
    double fitting = pace->rate / PAGES_PER_SECOND;

    if (pace->courtesy > 0) {
        return MIN_OF(largest, COURTEOUS_PAGE_ROWS);
    }
    return pace->rate == 0 || fitting >= (double)largest ? largest : (size_t)fitting + 1;
}

static bool is_slow(Pace *pace, Millis took, uint64_t rows)
{
    double latency = (double)MAX_OF(took, 1) / (double)(rows + ROUND_TRIP_ROWS);

    if (pace->usual == 0) {
        pace->usual = pace->latency = latency;
    }
    pace->latency += smoothing * (latency - pace->latency);
    pace->usual = MIN_OF(pace->usual * drift, pace->latency);
    return took > QUICK_PAGE && MIN_OF(latency, pace->latency) > SLOW_FACTOR * pace->usual;
}

Millis pace_rest(Pace *pace, Millis began, Millis now, uint64_t rows, uint64_t setbacks)
{
    if (is_slow(pace, now - began, rows) || setbacks > pace->setbacks) {
        pace->restraint = MIN_OF(2 * pace->restraint + first_restraint, MOST_RESTRAINT);
    } else {
        pace->restraint = pace->restraint < first_restraint ? 0 : pace->restraint * easing;
    }
    pace->setbacks = setbacks;

    double restraint = MAX_OF(pace->restraint, pace->courtesy);
    Millis rest = MIN_OF((Millis)((double)(now - began) * restraint), LONGEST_HOLDING_BACK);
    if (pace->rate > 0) {
        pace->free_at = MAX_OF(pace->free_at, (double)began) + (double)rows * 1000 / pace->rate;
        rest = MAX_OF(rest, (Millis)pace->free_at - now);
    }
    return rest;
}
