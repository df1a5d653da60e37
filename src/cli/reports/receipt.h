/*
 * Writes the receipt of an erase to the file that --receipt names. Without that option, these
 * functions do nothing. A receipt is evidence, so they replace only an empty file, or the
 * unfinished receipt of the same erase.
 */
#ifndef PAIL_CLI_REPORTS_RECEIPT_H
#define PAIL_CLI_REPORTS_RECEIPT_H

#include "cli/session.h"
#include "retention/stored_copies.h"

typedef struct Receipt {
    Session *session;
    const Read *selection;
    bool is_tenant_unknown; /* the table had nothing of it at the start */
} Receipt;

/* Fails if the file could not take the receipt, so that no work is done in vain. */
Status receipt_check_file(const Receipt *receipt, Error *error);

/* Writes the receipt of --check, which lists what is left. */
Status receipt_write_left(const Receipt *receipt, StoredCopies left, Error *error);

/*
 * Called before the erase and after it. Whatever an unfinished receipt of the same erase lists
 * stays listed.
 */
Status receipt_write_removed(const Receipt *receipt, StoredCopies removed, bool is_finished,
                             Error *error);

#endif
