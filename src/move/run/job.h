/*
 * Runs one pass over one work unit, page by page from its checkpoint, saving progress as it goes.
 */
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
 * Claims the work unit and does the pass. STATUS_CONFLICT if the group was stopped, another worker
 * has the unit, or the move is in a later step. May yield.
 */
Status job_run(JobGroup *group, const MoveSpec *spec, Pass pass, WorkUnit unit, Error *error);

#endif
