/*
 * One server at a time is the autopilot. The seat only saves work: while two think that they have
 * it, some rows are counted twice, and the count before each move puts that right.
 */
#ifndef PAIL_AUTOPILOT_LOOP_LEADER_H
#define PAIL_AUTOPILOT_LOOP_LEADER_H

#include "control/process.h"

typedef struct Leader {
    int64_t process; /* 0 if nobody has it */
    bool acts;
    int64_t record_version;
} Leader;

/* Both may yield. This gives an empty seat if its holder is gone. */
Status leader_read_living(Store *store, Leader *leader, Error *error);

/* Takes it from a process that is gone, and from one that only advises if this one acts. */
Status leader_claim(Process *process, bool acts, bool *is_ours, Error *error);

#endif
