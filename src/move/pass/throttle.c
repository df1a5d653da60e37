#include "move/pass/throttle.h"

#include "runtime/memory.h"

#include <stdbool.h>

enum {
    PAGES_PER_SECOND = 8,
    ROUND_TRIP_ROWS = 200, /* an empty page takes about as long as this many rows */
    SLOW_FACTOR = 3,
    QUICK_PAGE = 100, /* a page that takes less is no sign of trouble */
    MOST_BACKOFF = 16,
    LONGEST_REST = 30000,
    TRAFFIC_PERIOD = 200,
    BUSY_REQUESTS_PER_SECOND = 100,
    BUSY_PAGE_ROWS = 250, /* a request behind such a page loses a few milliseconds */
};

static const double smoothing = 0.2;
static const double drift = 1.005; /* a lasting latency becomes the usual one, in time */
static const double first_backoff = 0.25;
static const double easing = 0.8;

void throttle_note_traffic(Throttle *throttle, Millis now, uint64_t served, size_t jobs)
{
    uint64_t passed = (uint64_t)(now - throttle->looked_at);

    if (passed < TRAFFIC_PERIOD) {
        return;
    }

    bool is_busy = throttle->looked_at != 0 &&
                   (served - throttle->served) * 1000 / passed >= BUSY_REQUESTS_PER_SECOND;

    /* Together, the jobs then work half of the time. */
    throttle->least_backoff = is_busy && throttle->rate == 0 ? (double)(2 * jobs - 1) : 0;
    throttle->looked_at = now;
    throttle->served = served;
}

size_t throttle_page_size(const Throttle *throttle, size_t largest)
{
    double fitting = throttle->rate / PAGES_PER_SECOND;

    if (throttle->least_backoff > 0) {
        return MIN_OF(largest, BUSY_PAGE_ROWS);
    }
    return throttle->rate == 0 || fitting >= (double)largest ? largest : (size_t)fitting + 1;
}

static bool is_slow(Throttle *throttle, Millis took, uint64_t rows)
{
    double latency = (double)MAX_OF(took, 1) / (double)(rows + ROUND_TRIP_ROWS);

    if (throttle->usual == 0) {
        throttle->usual = throttle->latency = latency;
    }
    throttle->latency += smoothing * (latency - throttle->latency);
    throttle->usual = MIN_OF(throttle->usual * drift, throttle->latency);
    return took > QUICK_PAGE && MIN_OF(latency, throttle->latency) > SLOW_FACTOR * throttle->usual;
}

Millis throttle_rest(Throttle *throttle, Millis began, Millis now, uint64_t rows, uint64_t setbacks)
{
    if (is_slow(throttle, now - began, rows) || setbacks > throttle->setbacks) {
        throttle->backoff = MIN_OF(2 * throttle->backoff + first_backoff, MOST_BACKOFF);
    } else {
        throttle->backoff = throttle->backoff < first_backoff ? 0 : throttle->backoff * easing;
    }
    throttle->setbacks = setbacks;

    double backoff = MAX_OF(throttle->backoff, throttle->least_backoff);
    Millis rest = MIN_OF((Millis)((double)(now - began) * backoff), LONGEST_REST);
    if (throttle->rate > 0) {
        throttle->free_at =
            MAX_OF(throttle->free_at, (double)began) + (double)rows * 1000 / throttle->rate;
        rest = MAX_OF(rest, (Millis)throttle->free_at - now);
    }
    return rest;
}
