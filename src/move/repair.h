/*
 * Settles the mirrored writes that failed half way. The source had each of them first, and a read
 * may have shown it there, so the target follows the source. Not inside a request. All may yield.
 */
#ifndef PAIL_MOVE_REPAIR_H
#define PAIL_MOVE_REPAIR_H

#include "move/move.h"
#include "move/verify.h"
#include "table/mirror.h"

typedef struct Repair {
    Findings findings;
    bool found_any;
    MirrorFailures unknown; /* whose keys nobody knows, so that all rows must be compared */
} Repair;

/* Settles those whose keys are known, of the writes that began before the call. */
Status repair_run(Table *table, const Move *move, Arena *arena, Repair *repair, Error *error);

/* Once the move's record says that all rows are to be compared. */
Status repair_forget_unknown(Table *table, const Move *move, const Repair *repair, Error *error);

/* How an errand compares a move's sides: verifying, checking or mending. Does not yield. */
Scrutiny repair_scrutiny(const Orders *orders, Errand errand);

/* The orders for comparing all rows after the switch. False if they must not be. Does not yield. */
bool repair_order_mending(const Move *move, Orders *orders);

#endif
