/*
 * Evaluates one subject: reads its route and statistics, recounts the bucket if needed, and asks
 * the policy for a decision. All calls may yield.
 */
#ifndef PAIL_AUTOPILOT_LOOP_EVALUATION_H
#define PAIL_AUTOPILOT_LOOP_EVALUATION_H

#include "autopilot/loop/round_context.h"
#include "autopilot/stats/size_stats.h"

/* Set the first four. */
typedef struct Evaluation {
    RoundContext *round;
    Subject subject;
    const Cell *tenant;
    Arena *arena;

    Route route;
    Layout live; /* the part of the bucket that reads use */
    Decision decision;
    bool is_confirmed;  /* the bucket has just been recounted, or the subject is no bucket */
    bool awaits_switch; /* it is too full, but reads do not use it yet */
} Evaluation;

/* Recounts the bucket only with `must_count`, or if its last count is stale. */
Status evaluate_subject(Evaluation *evaluation, bool must_count, Error *error);

/*
 * Call after a move of the span. Drops the statistics of buckets that are gone, and queues those
 * that need another action.
 */
Status evaluate_span(const Evaluation *evaluation, Span starts, Error *error);

/* Decides on ACTION_SLOTS or ACTION_NONE. Does not yield. */
Decision evaluate_slots(const TenantStats *stats, Size target);

#endif
