/* Truncates a managed table on a cluster, safely even while it has open moves. */
#ifndef PAIL_MOVE_RUN_TRUNCATE_H
#define PAIL_MOVE_RUN_TRUNCATE_H

#include "table/table.h"

/* Not inside a request. May yield. */
Status truncate_table(Table *table, Error *error);

#endif
