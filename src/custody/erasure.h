/* An erase that also takes the rows out of archives, and says what it removed from where. */
#ifndef PAIL_CUSTODY_ERASURE_H
#define PAIL_CUSTODY_ERASURE_H

#include "custody/conduct.h"
#include "custody/traces.h"

#include <jansson.h>

/* Not inside a request. May yield. */
Status erasure_refuse_if_held(Table *table, const Read *selection, Arena *arena, Error *error);

/* What there is to remove, in the arena. Fails under a hold. Not inside a request. May yield. */
Status erasure_survey(Table *table, const Read *selection, Arena *arena, Traces *traces,
                      Error *error);

/*
 * Follows the survey. STATUS_CONFLICT if something is left. After any failure, running both again
 * finishes the work. Not inside a request. May yield.
 */
Status erasure_run(Conductor *conductor, const Read *selection, Traces traces, Arena *arena,
                   Error *error);

/* The last part of that alone, for a range that has been deleted at `timestamp`. */
Status erasure_purge(Conductor *conductor, const Read *selection, int64_t timestamp, Arena *arena,
                     Error *error);

/* An array of objects with `place`, `name` and `count`. */
json_t *erasure_list(Traces traces);

#endif
