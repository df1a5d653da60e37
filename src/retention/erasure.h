/*
 * Erases rows for pail erase. Unlike a plain delete, it also removes them from archives, checks
 * that no copy is left, and lists what it removed from where.
 */
#ifndef PAIL_RETENTION_ERASURE_H
#define PAIL_RETENTION_ERASURE_H

#include "retention/move_runner.h"
#include "retention/stored_copies.h"

#include <jansson.h>

/* Not inside a request. May yield. */
Status erasure_refuse_if_held(Table *table, const Read *selection, Arena *arena, Error *error);

/* Finds the copies to remove, in the arena. Fails under a hold. Not inside a request. May yield. */
Status erasure_survey(Table *table, const Read *selection, Arena *arena, StoredCopies *copies,
                      Error *error);

/*
 * Erases the copies that erasure_survey found. STATUS_CONFLICT if something is left. After any
 * failure, running both again finishes the work. Not inside a request. May yield.
 */
Status erasure_run(MoveRunner *runner, const Read *selection, StoredCopies copies, Arena *arena,
                   Error *error);

/* Does only the removal from archives, for a range that was already deleted at `timestamp`. */
Status erasure_purge(MoveRunner *runner, const Read *selection, int64_t timestamp, Arena *arena,
                     Error *error);

/* The copies as a JSON array of objects with `place`, `name` and `count`. */
json_t *erasure_list(StoredCopies copies);

#endif
