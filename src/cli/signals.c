#include "cli/signals.h"

#include "cli/terminal.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* If the store does not answer, or the thread is blocked, the lease is left to run out. */
enum { MOST_SECONDS = 5 };

static const int stop_signals[] = {SIGINT, SIGTERM};

static atomic_int caught;
static const Process *watched;
static int wakeup = -1;
static Task watcher;

static void die(int unused)
{
    (void)unused;
    signal(caught, SIG_DFL);
    raise(caught);
}

/* Without SA_RESTART, so that a question at the terminal or a write to a full pipe gives up. */
static void handle(int number, void (*handler)(int))
{
    struct sigaction before;

    if (sigaction(number, NULL, &before) == 0 && before.sa_handler != SIG_IGN) {
        sigaction(number, &(struct sigaction){.sa_handler = handler}, NULL);
    }
}

static void on_signal(int number)
{
    int saved = errno;

    if (atomic_exchange(&caught, number) != 0 || !watched->registered) {
        die(number);
    }
    handle(SIGALRM, die);
    alarm(MOST_SECONDS);
    eventfd_write(wakeup, 1);
    errno = saved;
}

static Status watch(void *process, Error *error)
{
    (void)error;
    fiber_await_descriptor(wakeup, false, MILLIS_FOREVER);
    if (caught != 0) {
        process_abandon(process);
        terminal_clear_progress();
        die(caught);
    }
    return STATUS_OK;
}

void signals_watch(Process *process)
{
    wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (wakeup < 0) {
        return;
    }
    watched = process;
    task_start(&watcher, watch, process);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        handle(stop_signals[i], on_signal);
    }
}

void signals_end_watch(void)
{
    Error unused;

    if (wakeup < 0) {
        return;
    }
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        handle(stop_signals[i], SIG_DFL);
    }
    eventfd_write(wakeup, 1);
    status_ignore(task_await(&watcher, &unused)); /* it cannot fail */
    close(wakeup);
    wakeup = -1;
}
