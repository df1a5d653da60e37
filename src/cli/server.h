/* The life of a server: its doors, its moves and its autopilot. */
#ifndef PAIL_CLI_SERVER_H
#define PAIL_CLI_SERVER_H

#include "autopilot/pilot.h"
#include "cli/session.h"
#include "proxy/proxy.h"

typedef struct ServerSettings {
    bool has_proxy;
    ProxySettings proxy; /* its cluster and its node come from the session */
    MeterSettings meter;
    Rules rules;
    KafkaSettings kafka; /* its brokers may be NULL */
} ServerSettings;

/* Serves the session's store until SIGTERM or SIGINT. May yield. */
Status server_run(Session *session, ServerSettings *settings, Error *error);

#endif
