/* What the commands that start or run a move share. All may yield. */
#ifndef PAIL_CLI_MOVE_OPTIONS_H
#define PAIL_CLI_MOVE_OPTIONS_H

#include "cli/session.h"
#include "move/run/move_worker.h"
#include "retention/move_runner.h"

#define MOVE_OPTIONS                                                                               \
    (WITH(DETACH) | WITH(MAX_RATE) | WITH(KEEP) | WITH(SHADOW) | WITH(JOBS) | WITH(RANGES) |       \
     WITH(YES))

/* Fills in the source and the goal of a proposal. */
typedef Status Proposer(Session *session, const void *context, Move *proposal, Error *error);

/* Refuses a bad value of any of MOVE_OPTIONS, before anything is changed. Does not yield. */
Status moving_check_options(Session *session, Error *error);

/*
 * Takes up the move that the same request started, or starts the one proposed. Unless --detach is
 * given it then runs it to its switch. `move->id` stays 0 if there is nothing to do.
 */
Status moving_carry_out(Session *session, Proposer *propose, const void *context, Move *move,
                        Error *error);

/* Works on a move of the session's open table until it is at rest, and shows its progress. */
Status moving_run(Session *session, int64_t id, Move *move, Error *error);

/* From --jobs. These do not yield. */
Status moving_settings(const Session *session, MoveWorkerSettings *settings, Error *error);

/* The same and --max-rate, for the open table. */
Status moving_runner(const Session *session, MoveRunner *runner, Error *error);

/* "move 3 (split of acme) is completed: 12,000 rows", and what that leaves to do. */
const char *moving_describe(const Move *move, Arena *arena);

/* Appends --from and --to as they were typed: `now` is then the same request later. */
const char *moving_with_range(Session *session, const char *asked);

/* Prints a line on a move that a worker has brought to rest. */
void moving_report(const Move *move);

/* Says so if the move has left writes with old timestamps to be refused. */
void moving_tell_of_refusals(Session *session, const Move *move);

#endif
