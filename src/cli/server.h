/*
 * Runs a server: starts the CQL and HTTP listeners, the move scheduler, the autopilot and
 * retention, and stops them again in order when a signal comes.
 */
#ifndef PAIL_CLI_SERVER_H
#define PAIL_CLI_SERVER_H

#include "cli/server_settings.h"

/* Serves the session's store until SIGTERM or SIGINT. May yield. */
Status server_run(Session *session, ServerSettings *settings, Error *error);

#endif
