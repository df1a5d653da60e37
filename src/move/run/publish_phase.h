/*
 * Writes a move's phase to the registry, which routes reads and writes, and waits until every
 * process has seen it.
 */
#ifndef PAIL_MOVE_RUN_PUBLISH_PHASE_H
#define PAIL_MOVE_RUN_PUBLISH_PHASE_H

#include "control/barrier.h"
#include "move/record/move.h"

/*
 * Marks the move as settled on success. If a new move cannot claim its time, this changes nothing
 * and sets `refusal`. STATUS_CONFLICT if the move is in a later step by now. May yield.
 */
Status publish_phase(Table *table, const Move *move, WaitListener *listen, void *context,
                     Arena *arena, const char **refusal, Error *error);

#endif
