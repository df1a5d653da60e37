/* The demo's live traffic: a trickle for everyone, and a tenant that spikes. */
#ifndef PAIL_CLI_COMMANDS_DEMO_TRAFFIC_H
#define PAIL_CLI_COMMANDS_DEMO_TRAFFIC_H

#include "runtime/error.h"

/* A server's companion. It writes into the session's open table, which is the demo's. */
Status demo_send_traffic(void *session, Error *error);

#endif
