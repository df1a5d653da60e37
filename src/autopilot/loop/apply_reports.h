/*
 * Adds the row counts that processes report to each bucket's size, and finds the buckets that need
 * a review because they are near the target.
 */
#ifndef PAIL_AUTOPILOT_LOOP_APPLY_REPORTS_H
#define PAIL_AUTOPILOT_LOOP_APPLY_REPORTS_H

#include "autopilot/loop/round_context.h"

typedef struct Subjects {
    Subject *items;
    size_t count;
} Subjects;

/* Sorts by table, tenant and bucket, and then by time. */
void reports_sort(UsageReports reports);

/*
 * The reports must be sorted, and all for the round's table. The subjects live in the round's
 * arena, the urgent ones first. Not inside a request. May yield.
 */
Status reports_apply(RoundContext *round, UsageReports reports, Subjects *subjects, Error *error);

#endif
