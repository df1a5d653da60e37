/* Answers the frames that set a connection up: OPTIONS, STARTUP, AUTH_RESPONSE and REGISTER. */
#ifndef PAIL_PROXY_SERVER_STARTUP_H
#define PAIL_PROXY_SERVER_STARTUP_H

#include "proxy/client.h"

/* Answers the frame, unless it fails. Any other kind of frame is a protocol error. May yield. */
Status startup_answer(Client *client, Frame frame, Error *error);

/* Decompresses the frame's body, or copies it, into the arena. */
Status startup_unpack(const Client *client, Frame *frame, Arena *arena, Error *error);

#endif
