#include "cli/server.h"

#include "cli/moving.h"
#include "cli/terminal.h"
#include "move/workshop.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

typedef struct Server {
    Session *session;
    ServerSettings *settings;
    WorkshopSettings workshop;
    sigset_t stop_signals;
    int stop_descriptor;
    Kafka *kafka;
    Proxy *proxy;
} Server;

static void allow_many_connections(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static void report_move(const Move *move)
{
    Error line;

    error_set(&line, "move %" PRId64 " (%s in %s) is %s%s", move->id,
              move_kind_names[move->orders.kind], move->table, phase_names[move->phase],
              move->note != NULL ? "; pail moves has a note on it" : "");
    terminal_tell(line.message);
}

static Status run_moves(void *argument, Error *error)
{
    Server *server = argument;

    return workshop_run(&server->session->node, server->workshop, error);
}

static Status run_autopilot(void *argument, Error *error)
{
    Server *server = argument;

    if (server->settings->meter.counting == COUNT_NOTHING) {
        return STATUS_OK;
    }

    Pilot *pilot = pilot_new(&server->session->node, server->settings->rules, server->kafka);
    Status status = pilot_run(pilot, error);

    pilot_free(pilot);
    return status;
}

static Status open_proxy(Server *server, Error *error)
{
    Session *session = server->session;
    ProxySettings *settings = &server->settings->proxy;

    settings->cluster = session->cluster;
    settings->control_keyspace = session->store->control_keyspace;
    settings->node = session->node.settings;
    TRY(proxy_start(settings, &server->proxy, error));
    terminal_tell(
        arena_printf(&session->arena, "serving CQL on %s", address_text(&settings->address).text));
    if (address_is_wildcard(&settings->advertised)) {
        terminal_tell("other proxies cannot list this one as a peer: --advertise says where it is");
    }
    return STATUS_OK;
}

static Status open_doors(Server *server, Error *error)
{
    ServerSettings *settings = server->settings;

    if (settings->kafka.brokers != NULL) {
        TRY(kafka_open(settings->kafka, &server->kafka, error));
        settings->meter.courier = kafka_courier(server->kafka);
    }
    server->session->node.settings.meter = settings->meter;
    if (!settings->has_proxy) {
        terminal_tell("serving moves and the autopilot");
        return STATUS_OK;
    }
    return open_proxy(server, error);
}

/* After the first signal, a second ends the process at once. */
static void await_stop(Server *server)
{
    struct signalfd_siginfo signal;

    while (read(server->stop_descriptor, &signal, sizeof signal) < 0) {
        fiber_await_descriptor(server->stop_descriptor, false, MILLIS_FOREVER);
    }
    pthread_sigmask(SIG_UNBLOCK, &server->stop_signals, NULL);
    terminal_tell("stopping");
}

static Status serve(Server *server, Error *error)
{
    Task moves = {0};
    Task autopilot = {0};
    Status status = open_doors(server, error);

    if (status == STATUS_OK) {
        task_start(&moves, run_moves, server);
        task_start(&autopilot, run_autopilot, server);
        await_stop(server);
    }
    server->session->node.is_stopping = true;
    if (server->proxy != NULL) {
        proxy_stop(server->proxy);
    }
    status = task_await_after(status, &moves, error);
    status = task_await_after(status, &autopilot, error);
    node_leave(&server->session->node);
    kafka_close(server->kafka);
    return status;
}

Status server_run(Session *session, ServerSettings *settings, Error *error)
{
    Server server = {session, settings, {.forever = true, .report = report_move}};

    TRY(moving_settings(session, &server.workshop.mover, error));
    allow_many_connections();

    sigemptyset(&server.stop_signals);
    sigaddset(&server.stop_signals, SIGTERM);
    sigaddset(&server.stop_signals, SIGINT);
    server.stop_descriptor = signalfd(-1, &server.stop_signals, SFD_NONBLOCK | SFD_CLOEXEC);
    if (server.stop_descriptor < 0) {
        return FAIL(error, "cannot wait for signals: %s", strerror(errno));
    }
    pthread_sigmask(SIG_BLOCK, &server.stop_signals, NULL);

    Status status = serve(&server, error);
    close(server.stop_descriptor);
    return status;
}
