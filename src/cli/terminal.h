/* What the user sees while a command runs: messages, the progress bar and questions. */
#ifndef PAIL_CLI_TERMINAL_H
#define PAIL_CLI_TERMINAL_H

#include "bulk/progress.h"
#include "move/record/work_unit.h"

/* Prints "pail: MESSAGE", with any control characters in it escaped. */
void terminal_tell(const char *message);

/* Prints a line to standard output at once, after taking any progress bar off the screen. */
void terminal_print_result(const char *line);

/* The progress bar is drawn only on a terminal. */
void terminal_show_progress(const Progress *progress);
void terminal_show_move_progress(const Move *move, const WorkUnits *units);
void terminal_clear_progress(void);

/* Succeeds if there is a terminal, and the user agrees. Blocks the thread while it asks. */
Status terminal_confirm(const char *action, Error *error);

#endif
