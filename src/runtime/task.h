/*
 * Runs functions concurrently with the caller, on fibers or threads. The caller always waits for
 * them in the end. Every call here may yield.
 */
#ifndef PAIL_RUNTIME_TASK_H
#define PAIL_RUNTIME_TASK_H

#include "runtime/error.h"
#include "runtime/fiber.h"

#include <stddef.h>

typedef Status TaskFunction(void *argument, Error *error);

/* The future result of a function. A zeroed Task counts as finished with success. */
typedef struct Task {
    TaskFunction *function;
    void *argument;
    bool running;
    Signal finished;
    Status status;
    Error error;
} Task;

/* Runs the function on a fiber. The task must stay where it is until it has been awaited. */
void task_start(Task *task, TaskFunction *function, void *argument);

/*
 * Runs a function that blocks or computes on a thread of its own, so that the loop goes on. The
 * function must not yield, and has its argument to itself until the task has been awaited.
 */
void task_start_on_thread(Task *task, TaskFunction *function, void *argument);

/* Waits for the task and hands over its result, once. */
Status task_await(Task *task, Error *error);

/* Waits for the task on a cleanup path: an earlier failure in `status` stands, with its message. */
Status task_await_after(Status status, Task *task, Error *error);

/*
 * The most fibers that tasks_run has started on one thread at a time. Nested calls multiply their
 * widths, and the kernel limits how many stacks a process can map.
 */
enum { TASKS_MOST_HELPERS = 1024 };

typedef Status IndexedFunction(void *argument, size_t index, Error *error);

/*
 * Calls the function for each index below `count`, in order, at most `width` at a time, and fewer
 * on a busy thread, so no call may wait for a later one. After a failure no more calls start.
 * Returns the first failure once all calls have ended.
 */
Status tasks_run(size_t count, size_t width, IndexedFunction *function, void *argument,
                 Error *error);

#endif
