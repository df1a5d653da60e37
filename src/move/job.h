/* One worker's run through one share, from its checkpoint to its end. */
#ifndef PAIL_MOVE_JOB_H
#define PAIL_MOVE_JOB_H

#include "move/pace.h"
#include "move/share.h"

/* What the jobs of one process on one move have in common. */
typedef struct Crew {
    Table *table;
    Pace pace;
    size_t largest_page;
    bool stopping;
    Signal woken; /* cuts a rest short */
} Crew;

/*
 * Claims the share and does the errand. STATUS_CONFLICT if the crew was stopped, another worker has
 * the share, or the move has gone on. May yield.
 */
Status job_run(Crew *crew, const Orders *orders, Errand errand, Share share, Error *error);

#endif
