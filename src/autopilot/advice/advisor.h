/* Measures a table's tenants for advice, and carries that out. Both calls may yield. */
#ifndef PAIL_AUTOPILOT_ADVICE_ADVISOR_H
#define PAIL_AUTOPILOT_ADVICE_ADVISOR_H

#include "autopilot/advice/advice.h"
#include "move/record/move.h"
#include "table/table.h"

typedef struct AdviceOptions {
    const Cell *tenant;    /* NULL for all */
    bool scans;            /* reads every row; otherwise it samples for some seconds */
    uint64_t max_rate;     /* of a scan, in rows a second; 0 for any */
    ProfileVisitor *visit; /* hears of each tenant; may be NULL */
    void *context;
} AdviceOptions;

/* It only reads. The advice lives in the arena. */
Status advisor_measure(Table *table, AdviceOptions advice_options, Arena *arena, Advice *advice,
                       Error *error);

/* Whether the tenant's time to come has another cut than the advised one, which pail may change. */
bool advisor_would_change(const Profile *profile);

/* Starts the move that gives it that cut. `move->id` stays 0 if none is needed. */
Status advisor_start_change(Table *table, const Profile *profile, Arena *arena, Move *move,
                            Error *error);

#endif
