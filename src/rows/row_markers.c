#include "rows/row_markers.h"

#include "store/stamped_row.h"

void markers_resolve_unknown(const Table *table, int64_t generation, Row row)
{
    if (table->definition.has_markers && generation >= table->definition.first_marked &&
        marker_of(table->schema, row).state == MARKER_UNKNOWN) {
        marker_set(table->schema, (Cell *)row, (Marker){MARKER_ABSENT}, NULL);
    }
}
