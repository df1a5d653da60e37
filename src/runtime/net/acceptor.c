#include "runtime/net/acceptor.h"

#include "runtime/memory.h"
#include "runtime/net/listener.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct Thread {
    AcceptorThread thread;
    int channel; /* the other end of `thread.channel` */
    TaskFunction *run;
    Task task;
    Status outcome;
    Error *error;
} Thread;

struct Acceptor {
    Listener listener;
    Tls *tls;
    Thread *threads;
    size_t thread_count;
    Task acceptor;
};

static void hand_over(const Thread *thread, int descriptor)
{
    while (send(thread->channel, &descriptor, sizeof descriptor, MSG_NOSIGNAL) < 0) {
        if (errno != EAGAIN) {
            close(descriptor);
            return;
        }
        fiber_await_descriptor(thread->channel, true, MILLIS_FOREVER);
    }
}

/* Background work can delay this fiber's next turn, so it accepts many clients in each. */
static Status accept_clients(void *argument, Error *error)
{
    enum { CLIENTS_PER_TURN = 256 };
    Acceptor *acceptor = argument;
    int descriptor;

    (void)error;
    for (size_t count = 0; (descriptor = listener_accept(&acceptor->listener)) >= 0; count++) {
        hand_over(&acceptor->threads[count % acceptor->thread_count], descriptor);
        if ((count + 1) % CLIENTS_PER_TURN == 0) {
            fiber_sleep(0);
        }
    }
    return STATUS_OK;
}

static void run_first_fiber(void *argument)
{
    Thread *thread = argument;

    thread->outcome = thread->run(&thread->thread, thread->error);
}

static Status run_thread(void *argument, Error *error)
{
    Thread *thread = argument;

    thread->error = error;
    loop_run(run_first_fiber, thread);
    shutdown(thread->thread.channel, SHUT_RDWR);
    return thread->outcome;
}

static Status start_threads(Acceptor *acceptor, const AcceptorSettings *settings, Error *error)
{
    while (acceptor->thread_count < settings->thread_count) {
        Thread *thread = &acceptor->threads[acceptor->thread_count];
        int ends[2];

        if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) != 0) {
            return FAIL(error, "cannot start a thread: %s", strerror(errno));
        }
        *thread = (Thread){{settings->context, acceptor->tls, ++acceptor->thread_count, ends[0]},
                           ends[1],
                           settings->run};
        task_start_on_thread(&thread->task, run_thread, thread);
    }
    for (size_t i = 0; i < acceptor->thread_count; i++) {
        Thread *thread = &acceptor->threads[i];

        if (thread->task.running) {
            fiber_await_descriptor(thread->channel, false, MILLIS_FOREVER);
        }
        if (recv(thread->channel, &(char){0}, 1, 0) != 1) {
            return task_await(&thread->task, error);
        }
    }
    return STATUS_OK;
}

Status acceptor_start(const AcceptorSettings *settings, Acceptor **acceptor, Error *error)
{
    Listener listener;

    TRY(listener_open(&settings->address, &listener, error));

    Acceptor *started = memory_new(1, sizeof *started);
    Status status =
        settings->tls.enabled ? tls_new(&settings->tls, &started->tls, error) : STATUS_OK;

    started->listener = listener;
    started->threads = memory_new(settings->thread_count, sizeof(Thread));
    if (status == STATUS_OK) {
        status = start_threads(started, settings, error);
    }
    if (status != STATUS_OK) {
        acceptor_stop(started);
        return status;
    }
    task_start(&started->acceptor, accept_clients, started);
    *acceptor = started;
    return STATUS_OK;
}

/* The tasks can fail only while starting, and acceptor_start has reported that. */
void acceptor_stop(Acceptor *acceptor)
{
    Thread *end = acceptor->threads + acceptor->thread_count;
    Error unused;

    listener_stop(&acceptor->listener);
    status_ignore(task_await(&acceptor->acceptor, &unused));
    listener_close(&acceptor->listener);
    for (Thread *thread = acceptor->threads; thread < end; thread++) {
        shutdown(thread->channel, SHUT_WR);
    }
    for (Thread *thread = acceptor->threads; thread < end; thread++) {
        status_ignore(task_await(&thread->task, &unused));
        close(thread->channel);
        close(thread->thread.channel);
    }
    tls_free(acceptor->tls);
    free(acceptor->threads);
    free(acceptor);
}

void acceptor_take_connections(const AcceptorThread *thread,
                               void (*take)(void *context, int descriptor), void *context)
{
    ssize_t size = send(thread->channel, "", 1, MSG_NOSIGNAL);

    while (size > 0 || (size < 0 && errno == EAGAIN)) {
        int descriptor;

        if (size < 0) {
            fiber_await_descriptor(thread->channel, false, MILLIS_FOREVER);
        }
        size = recv(thread->channel, &descriptor, sizeof descriptor, 0);
        if (size == sizeof descriptor) {
            take(context, descriptor);
        }
    }
}
