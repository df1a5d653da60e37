/* The life of a server: its doors, its moves and its autopilot. */
#ifndef PAIL_CLI_SERVER_H
#define PAIL_CLI_SERVER_H

#include "cli/server_settings.h"

/* Serves the session's store until SIGTERM or SIGINT. May yield. */
Status server_run(Session *session, ServerSettings *settings, Error *error);

#endif
