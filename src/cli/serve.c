/* pail serve */
#include "cli/command.h"
#include "cli/quantity.h"
#include "cli/server.h"
#include "cli/terminal.h"

#include <sched.h>

enum { USUAL_PORT = 9043, SERVER_LEASE = 60000, MOST_THREADS = 256 };

/* Leaves what the option does not say as it is. */
static Status read_address(Session *session, Option option, Address *address, Error *error)
{
    const char *typed = session_option(session, option);
    const char *host;
    uint16_t port;
    Address *found;
    size_t count;

    if (typed == NULL) {
        return STATUS_OK;
    }
    if (!address_split(arena_string(&session->arena, bytes_of_string(typed)), &host, &port)) {
        return MISUSE(error, "--%s takes HOST:PORT, such as 127.0.0.1:9043 or [::1]:9043",
                      option_specs[option].name);
    }
    TRY(address_resolve(host, port != 0 ? port : address->port, &session->arena, &found, &count,
                        error));

    /* IPv4 comes first, as most drivers take localhost for 127.0.0.1. */
    *address = found[0];
    for (size_t i = 1; i < count; i++) {
        *address = found[i].ip_size < address->ip_size ? found[i] : *address;
    }
    return STATUS_OK;
}

static Status read_settings(Session *session, ProxySettings *settings, Error *error)
{
    cpu_set_t cores = {0};

    sched_getaffinity(0, sizeof cores, &cores);
    uint64_t thread_count = (uint64_t)MAX_OF(CPU_COUNT(&cores), 1);

    TRY(option_count(&session->arguments, OPTION_THREADS, 1, MOST_THREADS, &thread_count, error));
    *settings = (ProxySettings){
        .address = {{127, 0, 0, 1}, sizeof(struct in_addr), USUAL_PORT},
        .thread_count = thread_count,
        .tls.enabled = session_option(session, OPTION_CERT) != NULL,
        .tls.is_server = true,
        .tls.authority_file = session_option(session, OPTION_CLIENT_CA),
        .tls.certificate_file = session_option(session, OPTION_CERT),
        .tls.key_file = session_option(session, OPTION_KEY),
    };
    if (!settings->tls.enabled &&
        (settings->tls.key_file != NULL || settings->tls.authority_file != NULL)) {
        return MISUSE(error, "--key and --client-ca go with --cert");
    }
    TRY(read_address(session, OPTION_CQL, &settings->address, error));
    settings->advertised = settings->address;
    return read_address(session, OPTION_ADVERTISE, &settings->advertised, error);
}

static Status read_autopilot(Session *session, ServerSettings *settings, Error *error)
{
    enum { MODE_ON, MODE_ADVISE, MODE_OFF };
    static const char *const modes[] = {"on", "advise", "off", NULL};
    const Arguments *arguments = &session->arguments;
    const char *topic = arguments_get(arguments, OPTION_KAFKA_TOPIC);
    Size *wide_read = &settings->meter.wide_read;
    size_t mode = MODE_ADVISE;

    TRY(option_choice(arguments, OPTION_AUTOPILOT, modes, &mode, error));
    settings->meter.counting = mode == MODE_OFF ? COUNT_NOTHING : COUNT_AS_SERVED;
    settings->rules =
        (Rules){mode == MODE_ON, arguments_get(arguments, OPTION_YES) != NULL, USUAL_HOT_RATE};
    settings->kafka = (KafkaSettings){arguments_get(arguments, OPTION_KAFKA),
                                      topic != NULL ? topic : "pail-events",
                                      arguments_get(arguments, OPTION_KAFKA_CONFIG), terminal_tell};
    if (settings->kafka.brokers == NULL && (topic || settings->kafka.properties_file)) {
        return MISUSE(error, "--kafka-topic and --kafka-config go with --kafka");
    }
    if (settings->kafka.brokers != NULL && mode == MODE_OFF) {
        return MISUSE(error, "--kafka carries the autopilot's events, and that is off");
    }
    TRY(option_count(arguments, OPTION_HOT_RATE, 1, INT32_MAX, &settings->rules.hot_rate, error));
    TRY(option_count(arguments, OPTION_WIDE_READ_ROWS, 1, INT64_MAX, &wide_read->rows, error));
    return option_size(arguments, OPTION_WIDE_READ_BYTES, &wide_read->bytes, error);
}

static Status run_serve(Session *session, Error *error)
{
    ServerSettings settings = {.has_proxy = session_is_on_cluster(session)};

    if (!settings.has_proxy && (session_option(session, OPTION_CQL) != NULL ||
                                session_option(session, OPTION_AUTOPILOT) == NULL)) {
        return MISUSE(error, "the proxy stands in front of a cluster: give --db cql://HOST");
    }
    TRY(read_settings(session, &settings.proxy, error));
    TRY(read_autopilot(session, &settings, error));
    session->usual_lease = SERVER_LEASE;
    TRY(session_connect(session, true, error));
    return server_run(session, &settings, error);
}

const Command serve_command = {
    .name = "serve",
    .synopsis = "[--cql HOST:PORT] [--autopilot on|advise|off]",
    .summary = "serve applications' own CQL, in front of a cluster",
    .description =
        "Speaks the native protocol. Statements on pail's tables run through their buckets, and\n"
        "all others pass through. Clients log in with their own roles. It also works on the open\n"
        "moves, and runs the autopilot. SIGTERM answers the requests under way.",
    .examples =
        "  pail serve --db cql://127.0.0.1 --cql 127.0.0.1:9043\n"
        "  pail serve --db cql://db1 --cql 0.0.0.0:9042 --advertise 10.0.0.7 --cert proxy.pem",
    .options = WITH(CQL) | WITH(ADVERTISE) | WITH(THREADS) | WITH(CERT) | WITH(KEY) |
               WITH(CLIENT_CA) | WITH(AUTOPILOT) | WITH(HOT_RATE) | WITH(WIDE_READ_ROWS) |
               WITH(WIDE_READ_BYTES) | WITH(KAFKA) | WITH(KAFKA_TOPIC) | WITH(KAFKA_CONFIG) |
               WITH(JOBS) | WITH(YES),
    .run = run_serve,
};
