/*
 * The file that --receipt names. Without that option, these do nothing. They replace no file but an
 * empty one, or the unfinished receipt of the same erase.
 */
#ifndef PAIL_CLI_REPORTS_RECEIPT_H
#define PAIL_CLI_REPORTS_RECEIPT_H

#include "cli/session.h"
#include "retention/stored_copies.h"

typedef struct Receipt {
    Session *session;
    const Read *selection;
    bool is_tenant_unknown; /* the table had nothing of it when the command began */
} Receipt;

/* Fails if the file could not take the receipt, so that no work is done in vain. */
Status receipt_check_file(const Receipt *receipt, Error *error);

/* Of a check. */
Status receipt_write_left(const Receipt *receipt, StoredCopies left, Error *error);

/* Before the erase, and after. What an unfinished receipt of the same rows lists stays listed. */
Status receipt_write_removed(const Receipt *receipt, StoredCopies removed, bool is_finished,
                             Error *error);

#endif
