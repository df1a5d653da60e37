/*
 * Repairs mirrored writes that reached only one side of a move. Each went to the source first,
 * where a read may have seen it, so the destination is made to match the source. Not inside a
 * request. All calls may yield.
 */
#ifndef PAIL_MOVE_PASS_REPAIR_H
#define PAIL_MOVE_PASS_REPAIR_H

#include "move/pass/verify.h"
#include "move/record/move.h"
#include "rows/mirror_failures.h"

typedef struct Repair {
    Findings findings;
    bool found_any;
    MirrorFailures unknown; /* failures with unknown keys, for which all rows must be compared */
} Repair;

/* Repairs the failed writes that began before the call and whose keys are known. */
Status repair_run(Table *table, const Move *move, Arena *arena, Repair *repair, Error *error);

/*
 * Forgets the unknown failures. Call it once the move's record says that all rows will be compared.
 */
Status repair_forget_unknown(Table *table, const Move *move, const Repair *repair, Error *error);

/* How PASS_VERIFY, PASS_CHECK or PASS_MEND compares the two sides. Does not yield. */
VerifyMode repair_mode(const MoveSpec *spec, Pass pass);

/*
 * Sets up `spec` to compare all rows after the switch. False if that is not allowed. Does not
 * yield.
 */
bool repair_specify_mending(const Move *move, MoveSpec *spec);

#endif
