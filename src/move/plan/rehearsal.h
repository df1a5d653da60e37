/*
 * Records the statements that would stop working after a migration. Until the first tenant of an
 * adopted table leaves the origin (the rehearsal), a proxy passes on statements that it would later
 * refuse, and records each as an objection. All calls may yield.
 */
#ifndef PAIL_MOVE_PLAN_REHEARSAL_H
#define PAIL_MOVE_PLAN_REHEARSAL_H

#include "table/table.h"

typedef struct Objection {
    const char *cause;
    const char *statement; /* without its values */
} Objection;

/*
 * Whether the rehearsal is still on. The answer can be cached until the control state's version
 * changes, because a move passes a barrier before it does anything.
 */
Status rehearsal_lasts(Store *store, const Definition *definition, bool *lasts, Error *error);

/* Stores each objection once, and at most ten with the same cause. */
Status rehearsal_record(Store *store, const char *table_id, Objection objection, Error *error);

/* Lists the objections, in the arena. There are none once the rehearsal is over. */
Status rehearsal_list(Store *store, const Definition *definition, Arena *arena,
                      Objection **objections, size_t *count, Error *error);

#endif
