/*
 * Handles SIGINT and SIGTERM during a command. The command ends as if it were killed, except that
 * it first gives its lease back, so that no other process waits for it. A second signal ends it at
 * once.
 */
#ifndef PAIL_CLI_SIGNALS_H
#define PAIL_CLI_SIGNALS_H

#include "control/process.h"

/* The process may still be zeroed, and must last until the watch ends. */
void signals_watch(Process *process);

/* Gives the signals their usual effect again. Does not return if one has come. May yield. */
void signals_end_watch(void);

#endif
