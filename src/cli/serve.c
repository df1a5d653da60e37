/* pail serve */
#include "cli/command.h"
#include "cli/moving.h"
#include "cli/quantity.h"
#include "cli/terminal.h"
#include "move/workshop.h"
#include "proxy/proxy.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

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

static void allow_many_connections(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

typedef struct Server {
    Session *session;
    WorkshopSettings workshop;
    ProxySettings proxy;
    sigset_t stop_signals;
    int stop_descriptor;
} Server;

static Status run_moves(void *argument, Error *error)
{
    Server *server = argument;

    return workshop_run(&server->session->node, server->workshop, error);
}

static void announce(const Server *server)
{
    Arena *arena = &server->session->arena;

    terminal_tell(
        arena_printf(arena, "serving CQL on %s", address_text(&server->proxy.address).text));
    if (address_is_wildcard(&server->proxy.advertised)) {
        terminal_tell("other proxies cannot list this one as a peer: --advertise says where it is");
    }
}

/* After the first signal, a second ends the process at once. */
static Status serve_until_stopped(Server *server, Error *error)
{
    struct signalfd_siginfo signal;
    Task moves = {0};
    Proxy *proxy;

    TRY(proxy_start(&server->proxy, &proxy, error));
    announce(server);
    task_start(&moves, run_moves, server);
    while (read(server->stop_descriptor, &signal, sizeof signal) < 0) {
        fiber_await_descriptor(server->stop_descriptor, false, MILLIS_FOREVER);
    }
    pthread_sigmask(SIG_UNBLOCK, &server->stop_signals, NULL);

    terminal_tell("stopping");
    server->session->node.is_stopping = true;
    proxy_stop(proxy);
    return task_await(&moves, error);
}

static Status run_serve(Session *session, Error *error)
{
    Server server = {session, {.forever = true, .report = moving_report}};

    if (!session_is_on_cluster(session)) {
        return MISUSE(error, "the proxy stands in front of a cluster: give --db cql://HOST");
    }
    TRY(read_settings(session, &server.proxy, error));
    session->usual_lease = SERVER_LEASE;
    TRY(session_connect(session, false, error));
    TRY(moving_settings(session, &server.workshop.mover, error));
    server.proxy.cluster = session->cluster;
    server.proxy.control_keyspace = session->store->control_keyspace;
    server.proxy.node = session->node.settings;
    allow_many_connections();

    sigemptyset(&server.stop_signals);
    sigaddset(&server.stop_signals, SIGTERM);
    sigaddset(&server.stop_signals, SIGINT);
    server.stop_descriptor = signalfd(-1, &server.stop_signals, SFD_NONBLOCK | SFD_CLOEXEC);
    if (server.stop_descriptor < 0) {
        return FAIL(error, "cannot wait for signals: %s", strerror(errno));
    }
    pthread_sigmask(SIG_BLOCK, &server.stop_signals, NULL);

    Status status = serve_until_stopped(&server, error);

    close(server.stop_descriptor);
    return status;
}

const Command serve_command = {
    .name = "serve",
    .synopsis = "[--cql HOST:PORT]",
    .summary = "serve applications' own CQL, in front of a cluster",
    .description =
        "Speaks the native protocol. Statements on pail's tables run through their buckets, and\n"
        "all others pass through. Clients log in with their own roles. It also works on the open\n"
        "moves. SIGTERM answers the requests under way, and gives the lease back.",
    .examples =
        "  pail serve --db cql://127.0.0.1 --cql 127.0.0.1:9043\n"
        "  pail serve --db cql://db1 --cql 0.0.0.0:9042 --advertise 10.0.0.7 --cert proxy.pem",
    .options = WITH(CQL) | WITH(ADVERTISE) | WITH(THREADS) | WITH(CERT) | WITH(KEY) |
               WITH(CLIENT_CA) | WITH(JOBS) | WITH(YES),
    .run = run_serve,
};
