/* The frames that are about the connection: options, start-up, login and events. */
#ifndef PAIL_PROXY_SERVER_STARTUP_H
#define PAIL_PROXY_SERVER_STARTUP_H

#include "proxy/client.h"

/* Answers the frame, unless it fails. Any other frame is the protocol's error. May yield. */
Status startup_answer(Client *client, Frame frame, Error *error);

/* Gives the frame with a plain body of its own, in the arena. */
Status startup_unpack(const Client *client, Frame *frame, Arena *arena, Error *error);

#endif
