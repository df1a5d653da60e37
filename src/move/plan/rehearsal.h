/*
 * While no tenant of an adopted table has left its origin, a proxy passes on what it would refuse,
 * and records it. All may yield.
 */
#ifndef PAIL_MOVE_PLAN_REHEARSAL_H
#define PAIL_MOVE_PLAN_REHEARSAL_H

#include "table/table.h"

typedef struct Objection {
    const char *cause;
    const char *statement; /* without its values */
} Objection;

/* Holds for as long as the state's version does: a move's first barrier comes before it acts. */
Status rehearsal_lasts(Store *store, const Definition *definition, bool *lasts, Error *error);

/* Keeps each objection once, and no more than ten of one cause. */
Status rehearsal_record(Store *store, const char *table_id, Objection objection, Error *error);

/* None once the rehearsal is over. They live in the arena. */
Status rehearsal_list(Store *store, const Definition *definition, Arena *arena,
                      Objection **objections, size_t *count, Error *error);

#endif
