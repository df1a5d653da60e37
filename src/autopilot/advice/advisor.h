/* Measures a table's tenants for pail advise, and starts the moves that it advises. */
#ifndef PAIL_AUTOPILOT_ADVICE_ADVISOR_H
#define PAIL_AUTOPILOT_ADVICE_ADVISOR_H

#include "autopilot/advice/advice.h"
#include "move/record/move.h"
#include "table/table.h"

typedef struct AdviceOptions {
    const Cell *tenant;    /* NULL for all */
    bool scans;            /* reads every row; otherwise it samples for some seconds */
    uint64_t max_rate;     /* of a scan, in rows a second; 0 for no limit */
    ProfileVisitor *visit; /* called for each tenant; may be NULL */
    void *context;
} AdviceOptions;

/* Changes nothing. The advice lives in the arena. May yield. */
Status advisor_measure(Table *table, AdviceOptions options, Arena *arena, Advice *advice,
                       Error *error);

/* Whether the tenant's future buckets differ from the advised cut, and are not pinned. */
bool advisor_would_change(const Profile *profile);

/* Starts the move to the advised cut. `move->id` stays 0 if none is needed. May yield. */
Status advisor_start_change(Table *table, const Profile *profile, Arena *arena, Move *move,
                            Error *error);

#endif
