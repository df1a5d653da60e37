#include "bulk/export/row_order.h"

#include "table/time_bounds.h"

const char *const row_order_names[] = {"oldest", "newest", NULL};

bool row_order_reverses(RowOrder order, const Table *table)
{
    return order != ORDER_OF_TABLE && (order == ORDER_NEWEST) != bounds_go_back(table, false);
}
