/* Copies rows to a move's target, each cell with its own write time and TTL. Both may yield. */
#ifndef PAIL_MOVE_COPY_H
#define PAIL_MOVE_COPY_H

#include "move/leg.h"

/* A request of its own. */
Status copy_leg(Leg *leg, Error *error);

/* Inside a request. The rows are stamped, and their TTLs were what is left at `read_at`. */
Status copy_rows(const Leg *leg, const Route *route, const Passage *passage, Rows *rows,
                 Millis read_at, Error *error);

#endif
