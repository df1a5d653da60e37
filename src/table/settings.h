/* Changes to a table that exists. Every call may yield, and none is a request. */
#ifndef PAIL_TABLE_SETTINGS_H
#define PAIL_TABLE_SETTINGS_H

#include "table/table.h"

Status settings_change_target(Table *table, Size target, Error *error);

/*
 * Changes the default width from `*from` on, which it sets: the start of time if the table has no
 * rows, and otherwise the first boundary after both now and the newest row.
 */
Status settings_change_width(Table *table, Width width, Instant *from, Error *error);

/* Gives the table its reference column, and the rows that it has their entries. */
Status settings_add_reference(Table *table, const char *column, Error *error);

#endif
