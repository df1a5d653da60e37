/* The frames that are about the connection: options, start-up, login and events. */
#ifndef PAIL_PROXY_GREETING_H
#define PAIL_PROXY_GREETING_H

#include "proxy/caller.h"

/* Answers the frame, unless it fails. Any other frame is the protocol's error. May yield. */
Status greeting_answer(Caller *caller, Frame frame, Error *error);

/* Gives the frame with a plain body of its own, in the arena. */
Status greeting_unpack(const Caller *caller, Frame *frame, Arena *arena, Error *error);

#endif
