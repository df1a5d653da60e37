/* The file that --receipt names. Without that option, these do nothing. */
#ifndef PAIL_CLI_RECEIPT_H
#define PAIL_CLI_RECEIPT_H

#include "cli/session.h"
#include "custody/traces.h"

/* Of a check. */
Status receipt_write_left(Session *session, const Read *selection, Traces left, Error *error);

/* Before the erase, and after. What an unfinished receipt of the same rows lists stays listed. */
Status receipt_write_removed(Session *session, const Read *selection, Traces removed,
                             bool is_finished, Error *error);

#endif
