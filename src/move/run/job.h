/* One worker's run through one share, from its checkpoint to its end. */
#ifndef PAIL_MOVE_RUN_JOB_H
#define PAIL_MOVE_RUN_JOB_H

#include "move/pass/throttle.h"
#include "move/record/work_unit.h"

/* What the jobs of one process on one move have in common. */
typedef struct JobGroup {
    Table *table;
    Throttle throttle;
    size_t largest_page;
    bool stopping;
    Signal woken; /* cuts a rest short */
} JobGroup;

/*
 * Claims the share and does the pass. STATUS_CONFLICT if the group was stopped, another worker has
 * the share, or the move has gone on. May yield.
 */
Status job_run(JobGroup *group, const MoveSpec *spec, Pass pass, WorkUnit unit, Error *error);

#endif
