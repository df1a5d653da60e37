/*
 * What to do about a bucket, and when to widen a tenant again. A new cut is picked to be half full.
 * It is narrowed when it would pass 90%, and widened only if the wider one would have stayed under
 * 25% for days, so a steady tenant never flaps. No I/O and no clock.
 */
#ifndef PAIL_AUTOPILOT_POLICY_H
#define PAIL_AUTOPILOT_POLICY_H

#include "autopilot/usage.h"
#include "runtime/calendar.h"

enum { USUAL_HOT_RATE = 2000 };

/* How long a tenant must be quiet before it is widened, unless that has been regretted. */
#define USUAL_PATIENCE (8 * MILLIS_PER_DAY)

/* A count of a bucket stops here: what is fuller is planned for by its own move. */
#define FULLEST_COUNT 1.25

typedef enum Measure {
    MEASURE_NONE,
    MEASURE_CLOSE,  /* ends the open bucket now, and goes on with the cut */
    MEASURE_NARROW, /* cuts anew a bucket that late rows are filling */
    MEASURE_SPLIT,
    MEASURE_MIGRATE,
    MEASURE_WIDEN,
    MEASURE_SLOTS, /* more of them, for the tenant's references */
    MEASURE_COUNT,
} Measure;

typedef struct Decision {
    Measure measure;
    Span span;
    Cut cut;
    uint32_t slot_count;
    const char *obstacle; /* why it would not help, or NULL */

    /* The figures behind it. */
    Size size;
    Size per_day;
    double fullness;
} Decision;

typedef struct Situation {
    Size target;
    uint64_t hot_rate; /* the most rows a second for one partition */
    Instant now;
} Situation;

/* `live` is the part of the bucket that the layout uses. */
Decision policy_judge(const Usage *usage, Span live, Situation situation);

/* The widest cut, up to `widest`, that this pace would fill no more than half. */
Cut policy_cut_for(Size per_day, Width widest, Situation situation);

/* How a tenant's recent buckets would have filled one width. */
typedef struct Trial {
    Width width;
    Instant since;
    Span bucket;
    Size held;
    Size largest;
    uint64_t peak;
} Trial;

/* Finds out whether a tenant has been quiet for long enough. */
typedef struct Lull {
    Situation situation;
    Cut current;
    Trial trials[SIZING_MAX_WIDTHS]; /* the widest first */
    size_t trial_count;
    Instant since; /* nothing before this matters */
    bool is_over;  /* the answer is no, whatever else is added */
} Lull;

Lull lull_begin(Cut current, Width widest, Instant watched_since, int64_t patience,
                Situation situation);

/* The newest first. */
void lull_add(Lull *lull, const Usage *usage, Span live);

/* It has no span. */
Decision lull_conclude(const Lull *lull);

#endif
