/* Brings the registry in line with a move's phase, and waits until every process has seen that. */
#ifndef PAIL_MOVE_RUN_PUBLISH_PHASE_H
#define PAIL_MOVE_RUN_PUBLISH_PHASE_H

#include "control/barrier.h"
#include "move/record/move.h"

/*
 * Marks the move as settled when that is done. If a new move cannot have its time, this changes
 * nothing and sets `refusal`. STATUS_CONFLICT if the move has gone on meanwhile. May yield.
 */
Status publish_phase(Table *table, const Move *move, WaitListener *listen, void *context,
                     Arena *arena, const char **refusal, Error *error);

#endif
