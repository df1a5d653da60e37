/* The settings that an operator gives for a table, and how they change its definition. */
#ifndef PAIL_ADMIN_TABLE_SETTINGS_H
#define PAIL_ADMIN_TABLE_SETTINGS_H

#include "table/table.h"

/* A setting that was not given is zero, or has a flag that says so. */
typedef struct TableSettings {
    const char *reference; /* the column's name, as typed */
    Width width;
    Size target;

    /* How to read an integer time column. */
    IntegerTime time;
    bool has_time_epoch;
    bool has_time_shift;
} TableSettings;

/* s, ms, us and ns, and then NULL; and the nanoseconds in each, and then 0. */
extern const char *const time_unit_names[];
extern const int64_t time_unit_nanos[];

enum { TIME_UNIT_COUNT = 4 };

/* Lays the given settings over the definition. */
void table_settings_apply(const TableSettings *settings, Definition *definition);

/* The open table's definition, with the default width as it is now. May yield. */
Status table_settings_current(Table *table, Definition *definition, Error *error);

/* An option in which the two differ, or NULL. The second compares only the time's options. */
const char *table_settings_difference(const Definition *left, const Definition *right);
const char *table_settings_time_difference(const Definition *left, const Definition *right);

#endif
