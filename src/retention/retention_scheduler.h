/* Runs retention on every table once a period. If several processes run it, one claims each run. */
#ifndef PAIL_RETENTION_RETENTION_SCHEDULER_H
#define PAIL_RETENTION_RETENTION_SCHEDULER_H

#include "control/process.h"

/* Returns when the process is stopping. Failures go to the log. May yield. */
void retention_scheduler_run(Process *process, Millis period);

#endif
