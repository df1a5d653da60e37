/* Brings the registry in line with a move's phase, and waits until every node has seen that. */
#ifndef PAIL_MOVE_SETTLE_H
#define PAIL_MOVE_SETTLE_H

#include "move/move.h"
#include "table/barrier.h"

/*
 * Marks the move as settled when that is done. If a new move cannot have its time, this changes
 * nothing and sets `refusal`. STATUS_CONFLICT if the move has gone on meanwhile. May yield.
 */
Status settle_move(Table *table, const Move *move, WaitListener *listen, void *context,
                   Arena *arena, const char **refusal, Error *error);

#endif
