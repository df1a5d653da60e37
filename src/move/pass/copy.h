/*
 * Copies rows to a move's destination. Each cell keeps its write time and TTL, so a copy never
 * overwrites a newer write. Both calls may yield.
 */
#ifndef PAIL_MOVE_PASS_COPY_H
#define PAIL_MOVE_PASS_COPY_H

#include "move/pass/move_page.h"

/* Copies one page, in a request of its own. */
Status copy_move_page(MovePage *page, Error *error);

/* Inside a request. The rows are stamped, with the TTLs that remained at `read_at`. */
Status copy_rows(const MovePage *page, const Route *route, const TenantMove *move, Rows *rows,
                 Millis read_at, Error *error);

#endif
