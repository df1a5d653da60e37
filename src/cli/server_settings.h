/* What a server is told: its doors, who may use them, and how its autopilot works. */
#ifndef PAIL_CLI_SERVER_SETTINGS_H
#define PAIL_CLI_SERVER_SETTINGS_H

#include "autopilot/loop/kafka.h"
#include "autopilot/loop/round_context.h"
#include "cli/session.h"
#include "http/http_worker.h"
#include "proxy/server/proxy.h"

/* What the session has of them, such as the store and the process's settings, is filled in. */
typedef struct ServerSettings {
    bool has_proxy;
    bool has_http;
    Address cql_address;
    Address http_address;
    size_t thread_count; /* for each door */
    TlsSettings tls;
    ProxySettings proxy;
    HttpSettings http;

    Millis retention_period;
    ReporterSettings reporter;
    AutopilotSettings autopilot_settings;
    KafkaSettings kafka; /* its brokers may be NULL */

    /* May be NULL. It takes the session, and ends when the process is stopping. */
    TaskFunction *companion;
} ServerSettings;

/* From the options. For a server that has the doors that are set. May yield. */
Status server_settings_read(Session *session, ServerSettings *settings, Error *error);

#endif
