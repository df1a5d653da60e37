#include "traffic.h"

#include "scheduler.h"

#include "runtime/calendar.h"
#include "runtime/memory.h"
#include "runtime/random.h"

#include <math.h>
#include <stdlib.h>

enum { ROWS_PER_STEP = YEARS_TARGET / 25, ODDS_OF_LATE = 20, BACKFILL_DAYS = 180 };

/* Days since the start. */
static const double spike_start = 200.3;
static const double spike_end = 204.3;
static const double backfill_start = 400.5;
static const double backfill_end = 400.7;
static const double quiet_start = 120;
static const double flood_start = 300.25;
static const double flood_end = 300.25 + 3.0 / 1440;

static struct {
    int steady_count;
    double *rates; /* in rows a day, summed up to each steady tenant */
    double owed[FIRST_STEADY + 1];
} traffic;

static double steady_rate(int rank)
{
    double busiest = traffic.steady_count >= 5000 ? 150 : 40;

    return fmax(busiest * pow(rank + 1, -1.2), 0.01);
}

void traffic_open(int tenant_count)
{
    traffic.steady_count = tenant_count - FIRST_STEADY;
    traffic.rates = memory_new((size_t)traffic.steady_count, sizeof(double));
    for (int rank = 0; rank < traffic.steady_count; rank++) {
        traffic.rates[rank] = steady_rate(rank) + (rank > 0 ? traffic.rates[rank - 1] : 0);
    }
}

void traffic_close(void)
{
    free(traffic.rates);
}

static double draw(void)
{
    return ldexp((double)random_positive(), -63);
}

static int pick_steady(void)
{
    double mark = draw() * traffic.rates[traffic.steady_count - 1];
    int low = 0;

    for (int high = traffic.steady_count - 1; low < high;) {
        int middle = (low + high) / 2;

        low = traffic.rates[middle] < mark ? middle + 1 : low;
        high = traffic.rates[middle] < mark ? high : middle;
    }
    return FIRST_STEADY + low;
}

static bool is_backfilling(double day)
{
    return day >= backfill_start && day < backfill_end;
}

/* In rows a day. FIRST_STEADY stands for all steady tenants. */
static double rate_of(Character character, double day)
{
    switch (character) {
    case GROWING:
        return 2 * pow(50, day / YEARS_DAYS);
    case SPIKING:
        return day >= spike_start && day < spike_end ? 1000 : 10;
    case BACKFILLING:
        return is_backfilling(day) ? 30000 : 1;
    case QUIETENING:
        return day < quiet_start ? 100 : 0.5;
    case FLOODING:
        return day >= flood_start && day < flood_end ? 10.0 * YEARS_TARGET * 1440 : 1;
    default:
        return traffic.rates[traffic.steady_count - 1];
    }
}

static double step_length(double day)
{
    const double changes[] = {spike_start, backfill_start, flood_start, flood_end};
    double busiest = steady_rate(0);

    for (Character character = 0; character < FIRST_STEADY; character++) {
        busiest = fmax(busiest, rate_of(character, day));
    }

    double length = ROWS_PER_STEP / busiest;
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        length = changes[i] > day ? fmin(length, changes[i] - day + 1e-7) : length;
    }
    return length;
}

static Instant stamp(Character character, double day)
{
    Instant now = clock_wall_millis();

    if (character == BACKFILLING && is_backfilling(day)) {
        return now - (Instant)((100 + draw() * BACKFILL_DAYS) * MILLIS_PER_DAY);
    }
    if (character != FLOODING && chance_below(ODDS_OF_LATE) == 0) {
        return now - (Instant)(draw() * 2 * MILLIS_PER_DAY);
    }
    return now;
}

void traffic_step(RowWriter *write_row)
{
    double day = (double)clock_steady() / MILLIS_PER_DAY;
    double length = step_length(day);

    for (int slice = 0; slice < ROWS_PER_STEP; slice++) {
        scheduler_skip((Millis)ceil(length * MILLIS_PER_DAY / ROWS_PER_STEP));
        for (Character character = 0; character <= FIRST_STEADY; character++) {
            double *owed = &traffic.owed[character];

            *owed += rate_of(character, day) * length / ROWS_PER_STEP;
            while (*owed >= 1) {
                write_row(character == FIRST_STEADY ? pick_steady() : (int)character,
                          stamp(character, day));
                *owed -= 1;
            }
        }
    }
}
