#include "table/row_limits.h"

#include "cql/types/token.h"

static Status check_present(const Column *columns, const Cell *cells, size_t count, Error *error)
{
    for (size_t i = 0; i < count; i++) {
        size_t fixed_size = type_fixed_size(columns[i].type);

        if (!cell_has_value(cells[i])) {
            return FAIL(error, "%s has no value, but is part of the key", columns[i].name);
        }
        if (fixed_size != 0 && cells[i].size != 0 && cells[i].size != fixed_size) {
            return FAIL(error, "%s is malformed", columns[i].name);
        }
    }
    return STATUS_OK;
}

Status limits_check_tenant(const Schema *schema, const Cell *tenant, Error *error)
{
    size_t size = partition_key_size(tenant, schema->partition_count);

    TRY(check_present(schema->columns, tenant, schema->partition_count, error));
    if (size == 0) {
        return FAIL(error, "%s is empty, which a tenant cannot be", schema->columns[0].name);
    }
    if (size > MAX_KEY_BYTES) {
        return FAIL(error, "the tenant takes more than %d bytes", MAX_KEY_BYTES);
    }
    return STATUS_OK;
}

Status limits_check_row(const Schema *schema, Row row, Cell reference, Error *error)
{
    TRY(check_present(schema_row_columns(schema), row, schema->clustering_count, error));
    if (cells_size(row, schema->clustering_count) + reference.size > MAX_KEY_BYTES) {
        return FAIL(error, "the clustering key and the reference take more than %d bytes",
                    MAX_KEY_BYTES);
    }
    if (cells_size(row, schema_row_size(schema)) > MAX_ROW_BYTES) {
        return FAIL(error, "the row takes more than %d MiB", MAX_ROW_BYTES / MIB);
    }
    return STATUS_OK;
}
