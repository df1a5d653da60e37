/*
 * Moves a range of time into an archive, or restores it. Both calls may yield, and can be run again
 * after a kill to finish the work.
 */
#ifndef PAIL_RETENTION_ARCHIVING_H
#define PAIL_RETENTION_ARCHIVING_H

#include "retention/move_runner.h"

typedef struct ArchiveRequest {
    MoveKind kind;      /* MOVE_ARCHIVE or MOVE_RESTORE */
    const Cell *tenant; /* NULL for all */
    Span span;          /* extended to whole objects where it is already archived */
    int64_t folder_id;
    bool rewrites; /* also rewrites existing objects, with later writes and deletes */
} ArchiveRequest;

Status archiving_run(MoveRunner *runner, const ArchiveRequest *request, Error *error);

/* Rewrites the objects that hold these parts of a tenant's time, or of the default's for NULL. */
Status archiving_rewrite(MoveRunner *runner, const Cell *tenant, Layout parts, int64_t folder_id,
                         Error *error);

#endif
