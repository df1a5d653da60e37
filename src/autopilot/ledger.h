/*
 * What the autopilot has on record of one tenant, which `key` names as the registry does. A tenant
 * that has written little mostly has nothing. All calls may yield.
 */
#ifndef PAIL_AUTOPILOT_LEDGER_H
#define PAIL_AUTOPILOT_LEDGER_H

#include "autopilot/usage.h"
#include "table/route.h"
#include "table/table.h"

/* A bucket that is not on record is empty. */
Status ledger_read(Table *table, Bytes key, const Bucket *bucket, Usage *usage, Error *error);
Status ledger_write(Table *table, Bytes key, const Usage *usage, Error *error);
Status ledger_remove(Table *table, Bytes key, const Bucket *bucket, Error *error);

typedef Status UsageVisitor(void *context, const Usage *usage, Error *error);

/* The buckets that start within the span, the latest first. `until` may be NULL: see NoteRange. */
Status ledger_each(Table *table, Bytes key, Span starts, const bool *until, UsageVisitor *visit,
                   void *context, Error *error);

typedef struct Dossier {
    Instant watched_since; /* it was narrowed then, or first seen to be narrow; 0 for neither */
    Instant widened_at;
    int64_t patience;
    uint32_t slot_count;
    Size entries; /* written under that number of reference slots; an upper bound */
} Dossier;

Status dossier_read(Table *table, Bytes key, Dossier *dossier, Error *error);
Status dossier_write(Table *table, Bytes key, const Dossier *dossier, Error *error);

/* Whether reads use the bucket, or still may after a switch either way. Does not yield. */
bool ledger_still_needs(const Route *route, const Bucket *bucket);

#endif
