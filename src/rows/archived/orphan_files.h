/*
 * Finds and removes the files in an archive that no record names, such as those of a move that was
 * killed. Every call may yield, and must not be inside a request.
 */
#ifndef PAIL_ROWS_ARCHIVED_ORPHAN_FILES_H
#define PAIL_ROWS_ARCHIVED_ORPHAN_FILES_H

#include "rows/archived/archive_records.h"

/* With `lists_unfinished` it also visits those that a move has written and not yet recorded. */
Status orphan_files_each(Table *table, const Cell *tenant, bool lists_unfinished, UrlVisitor *visit,
                         void *context, Error *error);

/* Leaves any that may be the only copy of its rows. */
Status orphan_files_remove(Table *table, const Cell *tenant, Error *error);

/* After a truncation: the objects that it has voided, of every tenant. */
Status orphan_files_remove_voided(Table *table, Error *error);

#endif
