/* Takes time into an archive, and back. Both calls may yield, and can be run again after a kill. */
#ifndef PAIL_CUSTODY_ARCHIVING_H
#define PAIL_CUSTODY_ARCHIVING_H

#include "custody/conduct.h"

typedef struct Consignment {
    MoveKind kind;      /* MOVE_ARCHIVE or MOVE_RESTORE */
    const Cell *tenant; /* NULL for all */
    Span span;          /* what is in an archive goes by whole objects, so it may be more */
    int64_t place;
    bool
        rewrites; /* it archives archived time anew, with what has been written and deleted since */
} Consignment;

Status archiving_run(Conductor *conductor, const Consignment *consignment, Error *error);

/* Writes these parts of one tenant's archived time anew, or for NULL of the default's. */
Status archiving_rewrite(Conductor *conductor, const Cell *tenant, Layout parts, int64_t place,
                         Error *error);

#endif
