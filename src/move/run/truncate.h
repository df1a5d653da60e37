/* TRUNCATE of a table on a cluster, whatever moves it has. */
#ifndef PAIL_MOVE_RUN_TRUNCATE_H
#define PAIL_MOVE_RUN_TRUNCATE_H

#include "table/table.h"

/* Not inside a request. May yield. */
Status truncate_table(Table *table, Error *error);

#endif
