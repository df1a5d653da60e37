/* Files in an archive that nothing reads or will read. Not inside a request. All may yield. */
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
