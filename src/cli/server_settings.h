/* Parses a server's options: where it listens, who may call it, and how its autopilot works. */
#ifndef PAIL_CLI_SERVER_SETTINGS_H
#define PAIL_CLI_SERVER_SETTINGS_H

#include "autopilot/loop/kafka.h"
#include "autopilot/loop/round_context.h"
#include "cli/session.h"
#include "http/http_worker.h"
#include "proxy/server/proxy.h"

/* server_run fills in the parts that come from the session, such as the store. */
typedef struct ServerSettings {
    bool has_proxy;
    bool has_http;
    Address cql_address;
    Address http_address;
    size_t thread_count; /* for each of CQL and HTTP */
    TlsSettings tls;
    ProxySettings proxy;
    HttpSettings http;

    Millis retention_period;
    ReporterSettings reporter;
    AutopilotSettings autopilot;
    KafkaSettings kafka; /* its brokers may be NULL */

    /* Runs beside the server until that stops, with the session as its argument. May be NULL. */
    TaskFunction *extra_task;
} ServerSettings;

/* The caller has set has_proxy and has_http. May yield. */
Status server_settings_read(Session *session, ServerSettings *settings, Error *error);

#endif
