/* Takes time into an archive, and back. Both calls may yield, and can be run again after a kill. */
#ifndef PAIL_RETENTION_ARCHIVING_H
#define PAIL_RETENTION_ARCHIVING_H

#include "retention/move_runner.h"

typedef struct ArchiveRequest {
    MoveKind kind;      /* MOVE_ARCHIVE or MOVE_RESTORE */
    const Cell *tenant; /* NULL for all */
    Span span;          /* what is in an archive goes by whole objects, so it may be more */
    int64_t folder_id;
    bool
        rewrites; /* it archives archived time anew, with what has been written and deleted since */
} ArchiveRequest;

Status archiving_run(MoveRunner *runner, const ArchiveRequest *request, Error *error);

/* Writes these parts of one tenant's archived time anew, or for NULL of the default's. */
Status archiving_rewrite(MoveRunner *runner, const Cell *tenant, Layout parts, int64_t folder_id,
                         Error *error);

#endif
