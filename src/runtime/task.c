#include "runtime/task.h"

#include "runtime/memory.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

static void finish(Task *task)
{
    task->running = false;
    signal_wake(&task->finished);
}

static void run_on_fiber(void *argument)
{
    Task *task = argument;

    task->status = task->function(task->argument, &task->error);
    finish(task);
}

static void prepare(Task *task, TaskFunction *function, void *argument)
{
    task->function = function;
    task->argument = argument;
    task->running = true;
}

void task_start(Task *task, TaskFunction *function, void *argument)
{
    prepare(task, function, argument);
    fiber_start(run_on_fiber, task);
}

typedef struct ThreadRun {
    Task *task;
    pthread_t thread;
    int done_event;
} ThreadRun;

static void *run_on_thread(void *argument)
{
    ThreadRun *run = argument;

    run->task->status = run->task->function(run->task->argument, &run->task->error);
    eventfd_write(run->done_event, 1);
    return NULL;
}

static void watch_thread(void *argument)
{
    ThreadRun *run = argument;

    fiber_await_descriptor(run->done_event, false, MILLIS_FOREVER);
    pthread_join(run->thread, NULL);
    close(run->done_event);
    finish(run->task);
    free(run);
}

void task_start_on_thread(Task *task, TaskFunction *function, void *argument)
{
    ThreadRun *run = memory_new(1, sizeof *run);

    prepare(task, function, argument);
    run->task = task;
    run->done_event = eventfd(0, EFD_CLOEXEC);

    int cause =
        run->done_event < 0 ? errno : pthread_create(&run->thread, NULL, run_on_thread, run);
    if (cause == 0) {
        fiber_start(watch_thread, run);
        return;
    }
    task->status = FAIL(&task->error, "cannot start a thread: %s", strerror(cause));
    task->running = false;
    close(run->done_event);
    free(run);
}

Status task_await(Task *task, Error *error)
{
    while (task->running) {
        signal_await(&task->finished, MILLIS_FOREVER); /* the task's own waits have deadlines */
    }

    Status status = task->status;
    if (status != STATUS_OK) {
        *error = task->error;
    }
    task->status = STATUS_OK;
    return status;
}

Status task_await_after(Status status, Task *task, Error *error)
{
    Error later;

    if (status == STATUS_OK) {
        return task_await(task, error);
    }
    status_ignore(task_await(task, &later));
    return status;
}

static _Thread_local size_t helper_count;

typedef struct Fanout {
    IndexedFunction *function;
    void *argument;
    size_t next;
    size_t count;
    size_t workers;
    Signal worker_ended;
    Status status;
    Error *error;
} Fanout;

static void run_worker(void *argument)
{
    Fanout *fanout = argument;
    Error error;

    while (fanout->status == STATUS_OK && fanout->next < fanout->count) {
        Status status = fanout->function(fanout->argument, fanout->next++, &error);

        if (status != STATUS_OK && fanout->status == STATUS_OK) {
            fanout->status = status;
            *fanout->error = error;
        }
    }
    fanout->workers--;
    signal_wake(&fanout->worker_ended);
}

static void run_helper(void *argument)
{
    run_worker(argument);
    helper_count--;
}

Status tasks_run(size_t count, size_t width, IndexedFunction *function, void *argument,
                 Error *error)
{
    Fanout fanout = {.function = function, .argument = argument, .count = count, .error = error};

    /* The caller is one of the workers, so a single call costs no switch. */
    fanout.workers = 1;
    while (fanout.workers < MIN_OF(count, width) && helper_count < TASKS_MOST_HELPERS) {
        fanout.workers++;
        helper_count++;
        fiber_start(run_helper, &fanout);
    }
    run_worker(&fanout);
    while (fanout.workers > 0) {
        signal_await(&fanout.worker_ended, MILLIS_FOREVER);
    }
    return fanout.status;
}
