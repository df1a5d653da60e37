/* Standard error: messages, the progress bar and questions. */
#ifndef PAIL_CLI_TERMINAL_H
#define PAIL_CLI_TERMINAL_H

#include "bulk/progress.h"
#include "cli/options.h"

/* Prints "pail: MESSAGE", with any control characters in it escaped. */
void terminal_tell(const char *message);

/* Draws only on a terminal. */
void terminal_show_progress(const Progress *progress);
void terminal_clear_progress(void);

/* Succeeds with --yes, or if the user at a terminal agrees. Blocks the thread while it asks. */
Status terminal_confirm(const Arguments *arguments, const char *action, Error *error);

#endif
