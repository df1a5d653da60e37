/* Reads what is on record of a subject, and asks the policy. All calls may yield. */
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
    Layout live; /* of the bucket */
    Decision decision;
    bool is_confirmed;  /* the bucket has just been counted, or there is none */
    bool awaits_switch; /* it is too full, but reads do not use it yet */
} Evaluation;

/* Counts the bucket again only if it has grown much since that was last done, or if told to. */
Status evaluate_subject(Evaluation *evaluation, bool must_count, Error *error);

/* After a move of the span: forgets the buckets that are gone, and files those that need more. */
Status evaluate_span(const Evaluation *evaluation, Span starts, Error *error);

/* ACTION_SLOTS, or nothing. Does not yield. */
Decision evaluate_slots(const TenantStats *tenant_stats, Size target);

#endif
