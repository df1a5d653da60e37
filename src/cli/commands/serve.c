/* pail serve */
#include "cli/command.h"
#include "cli/server.h"

enum { SERVER_LEASE = 60000 };

/* With no door named, a cluster gets the proxy. SQLite gets HTTP, unless --autopilot is given. */
static Status run_serve(Session *session, Error *error)
{
    bool is_on_cluster = session_is_on_cluster(session);
    bool names_cql = session_option(session, OPTION_CQL) != NULL;
    bool names_http = session_option(session, OPTION_HTTP) != NULL;
    ServerSettings settings = {
        .has_proxy = names_cql || (is_on_cluster && !names_http),
        .has_http =
            names_http || (!is_on_cluster && session_option(session, OPTION_AUTOPILOT) == NULL),
    };

    if (settings.has_proxy && !is_on_cluster) {
        return MISUSE(error, "the proxy stands in front of a cluster: give --db cql://HOST");
    }
    TRY(server_settings_read(session, &settings, error));
    session->default_lease = SERVER_LEASE;
    TRY(session_connect(session, true, error));
    return server_run(session, &settings, error);
}

const Command serve_command = {
    .name = "serve",
    .synopsis = "[--cql HOST:PORT] [--http HOST:PORT] [--autopilot on|advise|off]",
    .summary = "serve applications' own CQL, the HTTP API and the dashboard",
    .description =
        "With --cql it speaks the native protocol, in front of a cluster: statements on pail's\n"
        "tables run through their buckets, and all others pass through. With --http it serves the\n"
        "API, the dashboard and metrics, on either store. It also works on the open moves, and\n"
        "runs the autopilot. SIGTERM answers the requests under way.",
    .examples =
        "  pail serve --http 127.0.0.1:8080\n"
        "  pail serve --db cql://127.0.0.1 --cql 127.0.0.1:9043\n"
        "  pail serve --db cql://db1 --cql 0.0.0.0:9042 --advertise 10.0.0.7 --cert proxy.pem",
    .options = WITH(HTTP) | WITH(RETAIN_EVERY) | WITH(TOKENS) | WITH(ALLOW_ORIGIN) |
               WITH(CLIENT_TIMEOUT) | WITH(CQL) | WITH(ADVERTISE) | WITH(THREADS) | WITH(CERT) |
               WITH(KEY) | WITH(CLIENT_CA) | WITH(AUTOPILOT) | WITH(HOT_RATE) |
               WITH(WIDE_READ_ROWS) | WITH(WIDE_READ_BYTES) | WITH(KAFKA) | WITH(KAFKA_TOPIC) |
               WITH(KAFKA_CONFIG) | WITH(JOBS) | WITH(YES),
    .run = run_serve,
};
