#include "runtime/porter.h"

#include "runtime/listener.h"
#include "runtime/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct Thread {
    Post post;
    int door; /* the other end of the post's */
    TaskFunction *run;
    Task task;
    Status outcome;
    Error *error;
} Thread;

struct Porter {
    Listener listener;
    Tls *tls;
    Thread *threads;
    size_t thread_count;
    Task acceptor;
};

static void hand_over(const Thread *thread, int descriptor)
{
    while (send(thread->door, &descriptor, sizeof descriptor, MSG_NOSIGNAL) < 0) {
        if (errno != EAGAIN) {
            close(descriptor);
            return;
        }
        fiber_await_descriptor(thread->door, true, MILLIS_FOREVER);
    }
}

/* Background work can make this thread's turns long, so a crowd is taken in at once. */
static Status accept_callers(void *argument, Error *error)
{
    enum { CALLERS_PER_TURN = 256 };
    Porter *porter = argument;
    int descriptor;

    (void)error;
    for (size_t count = 0; (descriptor = listener_accept(&porter->listener)) >= 0; count++) {
        hand_over(&porter->threads[count % porter->thread_count], descriptor);
        if ((count + 1) % CALLERS_PER_TURN == 0) {
            fiber_sleep(0);
        }
    }
    return STATUS_OK;
}

static void live(void *argument)
{
    Thread *thread = argument;

    thread->outcome = thread->run(&thread->post, thread->error);
}

static Status run_thread(void *argument, Error *error)
{
    Thread *thread = argument;

    thread->error = error;
    loop_run(live, thread);
    shutdown(thread->post.door, SHUT_RDWR);
    return thread->outcome;
}

static Status start_threads(Porter *porter, const PorterSettings *settings, Error *error)
{
    while (porter->thread_count < settings->thread_count) {
        Thread *thread = &porter->threads[porter->thread_count];
        int ends[2];

        if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) != 0) {
            return FAIL(error, "cannot start a thread: %s", strerror(errno));
        }
        *thread = (Thread){{settings->context, porter->tls, ++porter->thread_count, ends[0]},
                           ends[1],
                           settings->run};
        task_start_on_thread(&thread->task, run_thread, thread);
    }
    for (size_t i = 0; i < porter->thread_count; i++) {
        Thread *thread = &porter->threads[i];

        if (thread->task.running) {
            fiber_await_descriptor(thread->door, false, MILLIS_FOREVER);
        }
        if (recv(thread->door, &(char){0}, 1, 0) != 1) {
            return task_await(&thread->task, error);
        }
    }
    return STATUS_OK;
}

Status porter_start(const PorterSettings *settings, Porter **porter, Error *error)
{
    Listener listener;

    TRY(listener_open(&settings->address, &listener, error));

    Porter *started = memory_new(1, sizeof *started);
    Status status =
        settings->tls.enabled ? tls_new(&settings->tls, &started->tls, error) : STATUS_OK;

    started->listener = listener;
    started->threads = memory_new(settings->thread_count, sizeof(Thread));
    if (status == STATUS_OK) {
        status = start_threads(started, settings, error);
    }
    if (status != STATUS_OK) {
        porter_stop(started);
        return status;
    }
    task_start(&started->acceptor, accept_callers, started);
    *porter = started;
    return STATUS_OK;
}

/* The tasks can fail only while starting, which has been told. */
void porter_stop(Porter *porter)
{
    Thread *end = porter->threads + porter->thread_count;
    Error unused;

    listener_stop(&porter->listener);
    status_ignore(task_await(&porter->acceptor, &unused));
    listener_close(&porter->listener);
    for (Thread *thread = porter->threads; thread < end; thread++) {
        shutdown(thread->door, SHUT_WR);
    }
    for (Thread *thread = porter->threads; thread < end; thread++) {
        status_ignore(task_await(&thread->task, &unused));
        close(thread->door);
        close(thread->post.door);
    }
    tls_free(porter->tls);
    free(porter->threads);
    free(porter);
}

void post_take_connections(const Post *post, void (*take)(void *context, int descriptor),
                           void *context)
{
    ssize_t size = send(post->door, "", 1, MSG_NOSIGNAL);

    while (size > 0 || (size < 0 && errno == EAGAIN)) {
        int descriptor;

        if (size < 0) {
            fiber_await_descriptor(post->door, false, MILLIS_FOREVER);
        }
        size = recv(post->door, &descriptor, sizeof descriptor, 0);
        if (size == sizeof descriptor) {
            take(context, descriptor);
        }
    }
}
