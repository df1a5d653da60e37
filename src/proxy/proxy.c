#include "proxy/proxy.h"

#include "proxy/worker.h"
#include "runtime/listener.h"

#include <errno.h>
#include <unistd.h>

typedef struct Thread {
    Post post;
    int door; /* the other end of the post's */
    Task task;
} Thread;

struct Proxy {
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

static Status accept_callers(void *argument, Error *error)
{
    Proxy *proxy = argument;
    int descriptor;

    (void)error;
    for (size_t turn = 0; (descriptor = listener_accept(&proxy->listener)) >= 0; turn++) {
        hand_over(&proxy->threads[turn % proxy->thread_count], descriptor);
    }
    return STATUS_OK;
}

static Status start_threads(Proxy *proxy, const ProxySettings *settings, Error *error)
{
    while (proxy->thread_count < settings->thread_count) {
        Thread *thread = &proxy->threads[proxy->thread_count];
        int ends[2];

        if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) != 0) {
            return FAIL(error, "cannot start a thread: %s", strerror(errno));
        }
        *thread = (Thread){{settings, proxy->tls, ++proxy->thread_count, ends[0]}, ends[1]};
        task_start_on_thread(&thread->task, worker_run, &thread->post);
    }
    for (Thread *thread = proxy->threads; thread < proxy->threads + proxy->thread_count; thread++) {
        if (thread->task.running) {
            fiber_await_descriptor(thread->door, false, MILLIS_FOREVER);
        }
        if (recv(thread->door, &(char){0}, 1, 0) != 1) {
            return task_await(&thread->task, error);
        }
    }
    return STATUS_OK;
}

Status proxy_start(const ProxySettings *settings, Proxy **proxy, Error *error)
{
    Listener listener;

    TRY(listener_open(&settings->address, &listener, error));

    Proxy *started = memory_new(1, sizeof *started);
    Status status =
        settings->tls.enabled ? tls_new(&settings->tls, &started->tls, error) : STATUS_OK;

    started->listener = listener;
    started->threads = memory_new(settings->thread_count, sizeof(Thread));
    if (status == STATUS_OK) {
        status = start_threads(started, settings, error);
    }
    if (status != STATUS_OK) {
        proxy_stop(started);
        return status;
    }
    task_start(&started->acceptor, accept_callers, started);
    *proxy = started;
    return STATUS_OK;
}

/* The tasks can fail only while starting, which has been told. */
void proxy_stop(Proxy *proxy)
{
    Thread *end = proxy->threads + proxy->thread_count;
    Error unused;

    listener_stop(&proxy->listener);
    status_ignore(task_await(&proxy->acceptor, &unused));
    listener_close(&proxy->listener);
    for (Thread *thread = proxy->threads; thread < end; thread++) {
        shutdown(thread->door, SHUT_WR);
    }
    for (Thread *thread = proxy->threads; thread < end; thread++) {
        status_ignore(task_await(&thread->task, &unused));
        close(thread->door);
        close(thread->post.door);
    }
    tls_free(proxy->tls);
    free(proxy->threads);
    free(proxy);
}
