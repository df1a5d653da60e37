/* Copies rows to a move's destination, each cell with its own write time and TTL. Both may yield.
 */
#ifndef PAIL_MOVE_PASS_COPY_H
#define PAIL_MOVE_PASS_COPY_H

#include "move/pass/move_page.h"

/* A request of its own. */
Status copy_move_page(MovePage *move_page, Error *error);

/* Inside a request. The rows are stamped, and their TTLs were what is left at `read_at`. */
Status copy_rows(const MovePage *move_page, const Route *route, const TenantMove *tenant_move,
                 Rows *rows, Millis read_at, Error *error);

#endif
