/* The order in which a user asks for a tenant's rows: oldest first, newest first, or as stored. */
#ifndef PAIL_BULK_EXPORT_ROW_ORDER_H
#define PAIL_BULK_EXPORT_ROW_ORDER_H

#include "table/table.h"

typedef enum RowOrder { ORDER_OLDEST, ORDER_NEWEST, ORDER_OF_TABLE } RowOrder;

/* The names of ORDER_OLDEST and ORDER_NEWEST, and then NULL. */
extern const char *const row_order_names[];

/* Whether a read in that order goes against the table's own. */
bool row_order_reverses(RowOrder order, const Table *table);

#endif
