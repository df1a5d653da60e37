/*
 * CQL does not show a row's marker: when its key was inserted, and when that expires. So on a
 * cluster every INSERT into pail's own table also sets a column that stands for the marker. Rows in
 * the origin have none, nor have those from before the table got that column. SQLite shows it.
 */
#ifndef PAIL_ROWS_ROW_MARKERS_H
#define PAIL_ROWS_ROW_MARKERS_H

#include "table/table.h"

/*
 * Takes a stamped row from a partition of this generation. If every INSERT there has set the
 * column, an unknown marker becomes an absent one.
 */
void markers_resolve_unknown(const Table *table, int64_t generation, Row row);

#endif
