#include "archive/row_encoder.h"

#include "cql/text/value_format.h"
#include "layout/packing.h"
#include "runtime/utf8.h"

void row_encoder_destroy(RowEncoder *encoder)
{
    arena_destroy(&encoder->scratch);
    value_parser_destroy(&encoder->parser);
    buffer_destroy(&encoder->exact);
}

Status row_encoder_check_schema(const Schema *schema, Error *error)
{
    if (schema_column(schema, WRITTEN_NAME) != NULL || schema_column(schema, EXACT_NAME) != NULL) {
        return FAIL(error, "an archive needs the names " WRITTEN_NAME " and " EXACT_NAME
                           ", so no column may have them");
    }
    return STATUS_OK;
}

/* Appends the value, or null if it has no JSON. False unless that reads back as the same bytes. */
static bool add_value(RowEncoder *encoder, const Type *type, Cell cell, Buffer *out)
{
    size_t start = out->size;
    Literal literal;
    Error unused;
    Cell again;

    if (!value_format_json(type, cell, out) ||
        !utf8_is_valid(bytes_after(buffer_bytes(out), start)) ||
        literal_parse(bytes_after(buffer_bytes(out), start), LITERAL_OWN_JSON, &encoder->scratch,
                      &literal, &unused) != STATUS_OK) {
        out->size = start;
        buffer_add_string(out, "null");
        return false;
    }
    if (!cell_has_value(cell)) {
        return true;
    }
    return value_from_literal(&encoder->parser, type, &literal, &again, &unused) == STATUS_OK &&
           cell_has_value(again) && bytes_equal(again, cell);
}

/* The line's `pail_written`: the write time of the first live cell that is not multi-cell. */
static Cell default_write_time(const Schema *schema, Row row)
{
    for (size_t i = schema->clustering_count; i < schema_row_size(schema); i++) {
        if (cell_has_value(row[i]) && !type_is_multicell(schema_row_columns(schema)[i].type)) {
            return row[stamp_index(schema, i)];
        }
    }
    return CELL_NULL;
}

/* Adds an entry to `pail_exact`, if needed: the name, the value or unset, write time and TTL. */
static void add_exact_entry(RowEncoder *encoder, Row row, size_t index, bool is_value_exact,
                            Cell written)
{
    const Schema *schema = encoder->schema;
    bool has_stamps = index >= schema->clustering_count && cell_has_value(row[index]);
    const Cell *stamps = has_stamps ? row + stamp_index(schema, index) : (Cell[2]){0};

    if (is_value_exact &&
        (!has_stamps || (bytes_equal(stamps[0], written) && !cell_has_value(stamps[1])))) {
        return;
    }
    bytes_pack(&encoder->exact, bytes_of_string(schema_row_columns(schema)[index].name));
    cell_pack(&encoder->exact, is_value_exact ? CELL_UNSET : row[index]);
    cells_pack(&encoder->exact, stamps, 2);
}

/*
 * Adds the row marker to `pail_exact`, as an entry with no name. It is left out if the row has
 * cells and they all have the marker's write time and TTL.
 */
static void add_marker(RowEncoder *encoder, Row row)
{
    const Schema *schema = encoder->schema;
    Marker marker = marker_of(schema, row);
    const Cell *stamps = row + stamp_index(schema, schema_row_size(schema));
    bool has_cells = false;
    bool is_plain = marker.state == MARKER_PRESENT;

    for (size_t i = schema->clustering_count; i < schema_row_size(schema); i++) {
        has_cells |= cell_has_value(row[i]);
        is_plain &= !cell_has_value(row[i]) || cells_equal(row + stamp_index(schema, i), stamps, 2);
    }
    if (marker.state != MARKER_UNKNOWN && !(has_cells && is_plain)) {
        bytes_pack(&encoder->exact, bytes_of_string(""));
        cell_pack(&encoder->exact, CELL_UNSET);
        cells_pack(&encoder->exact, stamps, 2);
    }
}

void row_encoder_write(RowEncoder *encoder, const Cell *tenant, Row row, int64_t read_at,
                       Buffer *out)
{
    const Schema *schema = encoder->schema;
    size_t tenant_size = schema->partition_count;
    Cell written = default_write_time(schema, row);

    arena_rewind(&encoder->scratch);
    encoder->parser.arena = &encoder->scratch;
    encoder->exact.size = 0;
    buffer_add_varying(&encoder->exact, (uint64_t)read_at);

    size_t bare_size = encoder->exact.size;

    for (size_t i = 0; i < schema->column_count; i++) {
        buffer_add_byte(out, i == 0 ? '{' : ',');
        json_add_string(out, bytes_of_string(schema->columns[i].name));
        buffer_add_byte(out, ':');

        bool is_exact = add_value(encoder, schema->columns[i].type,
                                  i < tenant_size ? tenant[i] : row[i - tenant_size], out);

        if (i >= tenant_size) {
            add_exact_entry(encoder, row, i - tenant_size, is_exact, written);
        }
    }
    add_marker(encoder, row);
    if (cell_has_value(written)) {
        buffer_add_string(out, ",\"" WRITTEN_NAME "\":");
        buffer_add_decimal(out, cell_integer(written));
    }
    if (encoder->exact.size > bare_size) {
        buffer_add_string(out, ",\"" EXACT_NAME "\":\"");
        buffer_add_hex(out, buffer_bytes(&encoder->exact));
        buffer_add_byte(out, '"');
    }
    buffer_add_string(out, "}\n");
}
