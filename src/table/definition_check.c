#include "table/definition_check.h"

#include "table/backing_tables.h"

#include <ctype.h>

enum { LONGEST_NAME = 48 };

static Status check_name(const char *name, Error *error)
{
    size_t length = 0;

    while (isalnum((unsigned char)name[length]) || name[length] == '_') {
        length++;
    }
    if (name[length] != '\0' || length == 0 || length > LONGEST_NAME) {
        return FAIL(error,
                    "the name of a table or keyspace is 1 to %d letters, digits and "
                    "underscores, and '%s' is not",
                    LONGEST_NAME, name);
    }
    return STATUS_OK;
}

static Status check_column(const Column *column, Error *error)
{
    const Type *type = column->type;

    if (backing_tables_reserve_name(column->name)) {
        return FAIL(error, "has a name that pail uses in its own tables: rename it");
    }
    if (type->kind == TYPE_COUNTER) {
        return FAIL(error, "is a counter, which cannot be copied or retried exactly: keep counters "
                           "in a table of their own");
    }
    if (column->is_static) {
        return FAIL(error, "is static, and would have a value in each bucket, not one for the "
                           "tenant: keep it in a table of its own");
    }
    if (column->masked) {
        return FAIL(error, "is masked, and a copy could store the mask for the value: leave the "
                           "mask out");
    }
    if (type->kind == TYPE_LIST && !type->frozen) {
        return FAIL(error, "is a non-frozen list, whose elements double when a write is repeated: "
                           "use frozen<list<...>> or a set");
    }
    return STATUS_OK;
}

static Status check_time(const Definition *definition, Error *error)
{
    const Column *column = schema_row_columns(&definition->schema);
    const IntegerTime *time = &definition->time;
    TypeKind kind = column->type->kind;

    if (type_is_integer(column->type)) {
        if (time->unit_nanos == 0) {
            return FAIL(error,
                        "the time column %s is an integer: say what it counts with "
                        "--time-unit s|ms|us|ns",
                        column->name);
        }
        return time->shift != 0 && time->divisor != 0
                   ? MISUSE(error, "give --time-shift or --time-divisor, not both")
                   : STATUS_OK;
    }
    if (kind != TYPE_TIMESTAMP && kind != TYPE_TIMEUUID && kind != TYPE_DATE) {
        return FAIL(error,
                    "the first clustering column, %s, must be the time: a timestamp, "
                    "timeuuid, date or integer, not %s",
                    column->name, type_kind_name(kind));
    }
    if (time->unit_nanos != 0 || time->epoch != 0 || time->shift != 0 || time->divisor != 0) {
        return MISUSE(error,
                      "the --time-unit, -epoch, -shift and -divisor options are for an "
                      "integer time column, and %s is a %s",
                      column->name, type_kind_name(kind));
    }
    return STATUS_OK;
}

static Status check_reference(const Schema *schema, const char *name, Error *error)
{
    const Column *column = schema_column(schema, name);

    if (column == NULL) {
        return FAIL(error, "the table has no column %s to be its reference", name);
    }
    if (column < schema_row_columns(schema)) {
        return FAIL(error, "%s is part of the tenant, so it cannot be the reference", name);
    }
    if (!type_can_be_key(column->type)) {
        return FAIL(error, "%s cannot be the reference: its type cannot be part of a key", name);
    }
    return STATUS_OK;
}

Status definition_check(const Definition *definition, Error *error)
{
    const Schema *schema = &definition->schema;

    TRY(check_name(schema->name, error));
    if (schema->keyspace != NULL) {
        TRY(check_name(schema->keyspace, error));
    }
    if (schema->clustering_count == 0) {
        return FAIL(error, "the table has no clustering column: pail needs a primary key such as "
                           "(tenant, time)");
    }
    for (size_t i = 0; i < schema->column_count; i++) {
        if (check_column(&schema->columns[i], error) != STATUS_OK) {
            return FAIL(error, "the column %s %s", schema->columns[i].name, error->message);
        }
    }
    TRY(check_time(definition, error));
    return definition->reference == NULL ? STATUS_OK
                                         : check_reference(schema, definition->reference, error);
}
