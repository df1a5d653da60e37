/*
 * Settles the mirrored writes that failed half way. The source had each of them first, and a read
 * may have shown it there, so the destination follows the source. Not inside a request. All may
 * yield.
 */
#ifndef PAIL_MOVE_PASS_REPAIR_H
#define PAIL_MOVE_PASS_REPAIR_H

#include "move/pass/verify.h"
#include "move/record/move.h"
#include "rows/mirror_failures.h"

typedef struct Repair {
    Findings findings;
    bool found_any;
    MirrorFailures unknown; /* whose keys nobody knows, so that all rows must be compared */
} Repair;

/* Settles those whose keys are known, of the writes that began before the call. */
Status repair_run(Table *table, const Move *move, Arena *arena, Repair *repair, Error *error);

/* Once the move's record says that all rows are to be compared. */
Status repair_forget_unknown(Table *table, const Move *move, const Repair *repair, Error *error);

/* How a pass compares a move's sides: verifying, checking or mending. Does not yield. */
VerifyMode repair_mode(const MoveSpec *spec, Pass pass);

/* The orders for comparing all rows after the switch. False if they must not be. Does not yield. */
bool repair_specify_mending(const Move *move, MoveSpec *spec);

#endif
