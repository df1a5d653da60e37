/* Moves old buckets into an archive, and back. Both actions return when all is moved. */
#ifndef PAIL_ADMIN_ARCHIVE_H
#define PAIL_ADMIN_ARCHIVE_H

#include "admin/admin.h"

typedef struct ArchiveSelection {
    Table *table;
    const Cell *tenant; /* NULL for all */
    TimeRange range;
    uint64_t max_rate; /* 0 for any */
} ArchiveSelection;

typedef struct ArchiveTableRequest {
    ArchiveSelection selection;
    const char *into;       /* a directory or s3://BUCKET/PREFIX, as typed */
    const char *older_than; /* such as 90d, in place of the range's end; or NULL */
    bool rewrites;          /* also writes archived time anew, with its later changes */
} ArchiveTableRequest;

typedef struct ArchiveResult {
    Size moved;
    const char *url; /* what `into` stands for; NULL after a restore */
} ArchiveResult;

Status admin_archive(Admin *admin, const ArchiveTableRequest *request, ArchiveResult *result,
                     Error *error);
Status admin_restore(Admin *admin, const ArchiveSelection *selection, ArchiveResult *result,
                     Error *error);

#endif
