/* What a legal hold lets a write do: add to what is stored, or say the same again. */
#ifndef PAIL_ROWS_WRITE_HELD_WRITES_H
#define PAIL_ROWS_WRITE_HELD_WRITES_H

#include "table/route.h"
#include "table/table.h"

/* For rows of the route's tenant. Passes unless that is held. Inside a request. May yield. */
Status held_writes_check(Table *table, const Route *route, const Write *rows, size_t count,
                         Error *error);

#endif
