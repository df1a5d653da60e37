/* Enters reports into the size statistics, and finds what needs a review. */
#ifndef PAIL_AUTOPILOT_LOOP_APPLY_REPORTS_H
#define PAIL_AUTOPILOT_LOOP_APPLY_REPORTS_H

#include "autopilot/loop/round_context.h"

typedef struct Subjects {
    Subject *items;
    size_t count;
} Subjects;

/* By table, tenant and bucket, and then as they came. */
void reports_sort(UsageReports reports);

/*
 * The reports are sorted, and all of the round's table. The subjects live in the round's arena,
 * those that cannot wait first. Not a request. May yield.
 */
Status reports_apply(RoundContext *round, UsageReports reports, Subjects *subjects, Error *error);

#endif
