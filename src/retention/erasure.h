/* An erase that also takes the rows out of archives, and says what it removed from where. */
#ifndef PAIL_RETENTION_ERASURE_H
#define PAIL_RETENTION_ERASURE_H

#include "retention/move_runner.h"
#include "retention/stored_copies.h"

#include <jansson.h>

/* Not inside a request. May yield. */
Status erasure_refuse_if_held(Table *table, const Read *selection, Arena *arena, Error *error);

/* What there is to remove, in the arena. Fails under a hold. Not inside a request. May yield. */
Status erasure_survey(Table *table, const Read *selection, Arena *arena, StoredCopies *copies,
                      Error *error);

/*
 * Follows the survey. STATUS_CONFLICT if something is left. After any failure, running both again
 * finishes the work. Not inside a request. May yield.
 */
Status erasure_run(MoveRunner *runner, const Read *selection, StoredCopies copies, Arena *arena,
                   Error *error);

/* The last part of that alone, for a range that has been deleted at `timestamp`. */
Status erasure_purge(MoveRunner *runner, const Read *selection, int64_t timestamp, Arena *arena,
                     Error *error);

/* An array of objects with `place`, `name` and `count`. */
json_t *erasure_list(StoredCopies copies);

#endif
