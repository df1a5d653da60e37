/* Writes the demo's live traffic: a few rows for many tenants, and bursts for one. */
#ifndef PAIL_CLI_COMMANDS_DEMO_TRAFFIC_H
#define PAIL_CLI_COMMANDS_DEMO_TRAFFIC_H

#include "runtime/error.h"

/* Writes to the session's open table, the demo's, until the server stops. */
Status demo_send_traffic(void *session, Error *error);

#endif
