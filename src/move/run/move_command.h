/* What an operator asks of a move. Its workers do the rest. All may yield. */
#ifndef PAIL_MOVE_RUN_MOVE_COMMAND_H
#define PAIL_MOVE_RUN_MOVE_COMMAND_H

#include "move/record/move.h"
#include "table/table.h"

/* Asking for what is already under way, or done, succeeds. */
Status move_command_send(Store *store, int64_t id, MoveCommand command, bool destination_wins,
                         Error *error);

/*
 * The same, once it is sure that a rollback would lose nothing. An operator's reclaim deletes the
 * source at once, where that of move_command_send retains it while its tombstones matter.
 */
Status move_command_of_operator(Table *table, const Move *move, MoveCommand command,
                                bool destination_wins, Error *error);

/* An operator's reclaim that retains the source. */
Status move_command_close(Store *store, int64_t id, bool destination_wins, Error *error);

Status move_command_pause(Store *store, int64_t id, bool paused, Error *error);
Status move_command_rate(Store *store, int64_t id, uint64_t max_rate, Error *error);

#endif
