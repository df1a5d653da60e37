/* What an operator asks of a move. Its workers do the rest. All may yield. */
#ifndef PAIL_MOVE_WISH_H
#define PAIL_MOVE_WISH_H

#include "move/move.h"
#include "table/table.h"

/* Asking for what is already under way, or done, succeeds. */
Status wish_for(Store *store, int64_t id, Wish wish, bool target_wins, Error *error);

/*
 * The same, once it is sure that a rollback would lose nothing. An operator's reclaim deletes the
 * source at once, where that of wish_for retains it while its tombstones matter.
 */
Status wish_of_operator(Table *table, const Move *move, Wish wish, bool target_wins, Error *error);

/* An operator's reclaim that retains the source. */
Status wish_to_close(Store *store, int64_t id, bool target_wins, Error *error);

Status wish_pause(Store *store, int64_t id, bool paused, Error *error);
Status wish_rate(Store *store, int64_t id, uint64_t max_rate, Error *error);

#endif
