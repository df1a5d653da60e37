/* The options of the commands that start a move. */
#ifndef PAIL_CLI_MOVE_OPTIONS_H
#define PAIL_CLI_MOVE_OPTIONS_H

#include "admin/move_request.h"
#include "cli/session.h"

#define MOVE_OPTIONS                                                                               \
    (WITH(DETACH) | WITH(MAX_RATE) | WITH(KEEP) | WITH(SHADOW) | WITH(JOBS) | WITH(RANGES) |       \
     WITH(YES))

/* The command runs the move itself, unless --detach is given. */
Status move_options_read(const Session *session, MoveOptions *options, Error *error);

#endif
