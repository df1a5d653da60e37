#include "probe.h"

#include <stdio.h>
#include <time.h>

typedef struct Invocation {
    int count;
    char **words;
    Status status;
} Invocation;

double probe_micros(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static void run(void *argument)
{
    Invocation *invocation = argument;
    Session session = {0};
    Arena arena = {0};
    Error error;

    invocation->status = arguments_parse(invocation->count, invocation->words, &session.arena,
                                         &session.arguments, &error);
    if (invocation->status == STATUS_OK) {
        invocation->status = session_open_table(&session, &error);
    }
    if (invocation->status == STATUS_OK) {
        invocation->status = probe_measure(&session, &arena, &error);
    }
    if (invocation->status != STATUS_OK) {
        fprintf(stderr, "%s\n", error.message);
    }
    arena_destroy(&arena);
    session_close(&session);
}

int main(int count, char **words)
{
    Invocation invocation = {count, words, STATUS_OK};

    loop_run(run, &invocation);
    return invocation.status == STATUS_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
