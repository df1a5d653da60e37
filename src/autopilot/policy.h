/*
 * What to do about a bucket, and when to widen a tenant again. A new cut is picked to be half full.
 * It is narrowed when it would pass 90%, and widened only if the wider one would have stayed under
 * 25% for days, so a steady tenant never flaps. No I/O and no clock.
 */
#ifndef PAIL_AUTOPILOT_POLICY_H
#define PAIL_AUTOPILOT_POLICY_H

#include "autopilot/bucket_usage.h"
#include "runtime/calendar.h"

enum { DEFAULT_HOT_RATE = 2000 };

/* How long a tenant must be quiet before it is widened, unless that has been regretted. */
#define DEFAULT_PATIENCE (8 * MILLIS_PER_DAY)

/* A count of a bucket stops here: what is fuller is planned for by its own move. */
#define FULLEST_COUNT 1.25

typedef enum ActionKind {
    ACTION_NONE,
    ACTION_CLOSE,  /* ends the open bucket now, and goes on with the cut */
    ACTION_NARROW, /* cuts anew a bucket that late rows are filling */
    ACTION_SPLIT,
    ACTION_MIGRATE,
    ACTION_WIDEN,
    ACTION_SLOTS, /* more of them, for the tenant's references */
    ACTION_KIND_COUNT,
} ActionKind;

typedef struct Decision {
    ActionKind action_kind;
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
Decision policy_decide(const BucketUsage *usage, Span live, Situation situation);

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
typedef struct QuietCheck {
    Situation situation;
    Cut current;
    Trial trials[SIZING_MAX_WIDTHS]; /* the widest first */
    size_t trial_count;
    Instant since; /* nothing before this matters */
    bool is_over;  /* the answer is no, whatever else is added */
} QuietCheck;

QuietCheck quiet_check_begin(Cut current, Width widest, Instant watched_since, int64_t patience,
                             Situation situation);

/* The newest first. */
void quiet_check_add(QuietCheck *quiet_check, const BucketUsage *usage, Span live);

/* It has no span. */
Decision quiet_check_conclude(const QuietCheck *quiet_check);

#endif
