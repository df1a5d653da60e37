#include "archive/line.h"

#include "cql/value_format.h"
#include "layout/packing.h"
#include "runtime/utf8.h"

#define WRITTEN_NAME "pail_written"
#define EXACT_NAME "pail_exact"

void line_codec_destroy(LineCodec *codec)
{
    arena_destroy(&codec->scratch);
    value_parser_destroy(&codec->parser);
    buffer_destroy(&codec->exact);
}

Status line_check_schema(const Schema *schema, Error *error)
{
    if (schema_column(schema, WRITTEN_NAME) != NULL || schema_column(schema, EXACT_NAME) != NULL) {
        return FAIL(error, "an archive needs the names " WRITTEN_NAME " and " EXACT_NAME
                           ", so no column may have them");
    }
    return STATUS_OK;
}

/* Appends the value, or null if it has no JSON. False unless that reads back as the same bytes. */
static bool add_value(LineCodec *codec, const Type *type, Cell cell, Buffer *out)
{
    size_t start = out->size;
    Literal literal;
    Error unused;
    Cell again;

    if (!value_format_json(type, cell, out) ||
        !utf8_is_valid(bytes_after(buffer_bytes(out), start)) ||
        literal_parse(bytes_after(buffer_bytes(out), start), LITERAL_OWN_JSON, &codec->scratch,
                      &literal, &unused) != STATUS_OK) {
        out->size = start;
        buffer_add_string(out, "null");
        return false;
    }
    if (!cell_has_value(cell)) {
        return true;
    }
    return value_from_literal(&codec->parser, type, &literal, &again, &unused) == STATUS_OK &&
           cell_has_value(again) && bytes_equal(again, cell);
}

/* The write time that the line states: that of its first cell that has just one. */
static Cell usual_write_time(const Schema *schema, Row row)
{
    for (size_t i = schema->clustering_count; i < schema_row_size(schema); i++) {
        if (cell_has_value(row[i]) && !type_is_multicell(schema_row_columns(schema)[i].type)) {
            return row[stamp_index(schema, i)];
        }
    }
    return CELL_NULL;
}

/* An entry of `pail_exact`: the name, the value or unset, and the two stamps. */
static void add_exactly(LineCodec *codec, Row row, size_t index, bool is_value_exact, Cell written)
{
    const Schema *schema = codec->schema;
    bool has_stamps = index >= schema->clustering_count && cell_has_value(row[index]);
    const Cell *stamps = has_stamps ? row + stamp_index(schema, index) : (Cell[2]){0};

    if (is_value_exact &&
        (!has_stamps || (bytes_equal(stamps[0], written) && !cell_has_value(stamps[1])))) {
        return;
    }
    bytes_pack(&codec->exact, bytes_of_string(schema_row_columns(schema)[index].name));
    cell_pack(&codec->exact, is_value_exact ? CELL_UNSET : row[index]);
    cells_pack(&codec->exact, stamps, 2);
}

void line_encode(LineCodec *codec, const Cell *tenant, Row row, int64_t read_at, Buffer *out)
{
    const Schema *schema = codec->schema;
    size_t tenant_size = schema->partition_count;
    Cell written = usual_write_time(schema, row);

    arena_rewind(&codec->scratch);
    codec->parser.arena = &codec->scratch;
    codec->exact.size = 0;
    buffer_add_varying(&codec->exact, (uint64_t)read_at);

    size_t bare_size = codec->exact.size;

    for (size_t i = 0; i < schema->column_count; i++) {
        buffer_add_byte(out, i == 0 ? '{' : ',');
        json_add_string(out, bytes_of_string(schema->columns[i].name));
        buffer_add_byte(out, ':');

        bool is_exact = add_value(codec, schema->columns[i].type,
                                  i < tenant_size ? tenant[i] : row[i - tenant_size], out);

        if (i >= tenant_size) {
            add_exactly(codec, row, i - tenant_size, is_exact, written);
        }
    }
    if (cell_has_value(written)) {
        buffer_add_string(out, ",\"" WRITTEN_NAME "\":");
        buffer_add_decimal(out, cell_integer(written));
    }
    if (codec->exact.size > bare_size) {
        buffer_add_string(out, ",\"" EXACT_NAME "\":\"");
        buffer_add_hex(out, buffer_bytes(&codec->exact));
        buffer_add_byte(out, '"');
    }
    buffer_add_string(out, "}\n");
}

/* The column's index in a row, or SIZE_MAX if the row has none such. `likely` is tried first. */
static size_t find_column(const LineCodec *codec, Bytes name, size_t likely)
{
    const Schema *schema = codec->schema;

    for (size_t i = 0; i < codec->dropped_count; i++) {
        if (bytes_equal(name, bytes_of_string(codec->dropped[i]))) {
            return SIZE_MAX;
        }
    }
    for (size_t tried = 0; tried < schema->column_count; tried++) {
        size_t index = (likely + tried) % schema->column_count;

        if (bytes_equal(name, bytes_of_string(schema->columns[index].name))) {
            return index < schema->partition_count ? SIZE_MAX : index - schema->partition_count;
        }
    }
    return SIZE_MAX;
}

typedef struct Decoding {
    LineCodec *codec;
    Bytes line;
    Arena *arena;
    Cell *cells;
    Cell written;
    int64_t read_at;
} Decoding;

static Status read_exactly(Decoding *decoding, Bytes hex, Error *error)
{
    const Schema *schema = decoding->codec->schema;
    Buffer packed = {0};
    bool is_hex = buffer_add_from_hex(&packed, hex);
    Reader reader = reader_of(buffer_finish(&packed, decoding->arena));

    decoding->read_at = (int64_t)(reader_varying(&reader) & INT64_MAX);
    while (reader.rest.size > 0) {
        size_t index = find_column(decoding->codec, bytes_unpack(&reader), 0);
        const Cell *entry = cells_unpack(&reader, &decoding->codec->scratch, 3);

        if (index != SIZE_MAX && cell_has_value(entry[0])) {
            decoding->cells[index] = entry[0];
        }
        if (index != SIZE_MAX && index >= schema->clustering_count) {
            memcpy(decoding->cells + stamp_index(schema, index), entry + 1, 2 * sizeof(Cell));
        }
    }
    return is_hex && !reader.failed ? STATUS_OK : FAIL(error, EXACT_NAME " is malformed");
}

static Status read_value(Decoding *decoding, size_t index, const Literal *value, Error *error)
{
    const Schema *schema = decoding->codec->schema;
    Cell *cell = &decoding->cells[index];
    Bytes line = decoding->line;

    /* The parser's own message would quote the value. */
    if (!cell_has_value(*cell)) {
        if (value_from_literal(&decoding->codec->parser, schema_row_columns(schema)[index].type,
                               value, cell, error) != STATUS_OK) {
            return FAIL(error, "a value of %s is not of its type",
                        schema_row_columns(schema)[index].name);
        }
        if (cell_has_value(*cell) && (uintptr_t)cell->data - (uintptr_t)line.data >= line.size) {
            *cell = arena_copy(decoding->arena, *cell);
        }
    }
    if (index >= schema->clustering_count && cell_has_value(*cell)) {
        Cell *written = &decoding->cells[stamp_index(schema, index)];

        *written = cell_has_value(*written) ? *written : decoding->written;
    }
    return STATUS_OK;
}

/* Takes the last member off the object if it has this name. */
static const Literal *take_last(Literal *object, const char *name)
{
    if (object->item_count < 2 ||
        !bytes_equal(object->items[object->item_count - 2].text, bytes_of_string(name))) {
        return NULL;
    }
    object->item_count -= 2;
    return &object->items[object->item_count + 1];
}

Status line_decode(LineCodec *codec, Bytes line, Arena *arena, ColdRow *row, Error *error)
{
    const Schema *schema = codec->schema;
    Decoding decoding = {codec, line, arena,
                         ARENA_ARRAY(arena, Cell, stamp_index(schema, schema_row_size(schema)))};
    Literal object;

    arena_rewind(&codec->scratch);
    codec->parser.arena = &codec->scratch;
    if (literal_parse(line, LITERAL_OWN_JSON, &codec->scratch, &object, error) != STATUS_OK ||
        object.kind != LITERAL_PAIRS) {
        return FAIL(error, "a line is no JSON object");
    }

    const Literal *exact = take_last(&object, EXACT_NAME);
    const Literal *written = take_last(&object, WRITTEN_NAME);

    if (exact != NULL) {
        TRY(read_exactly(&decoding, exact->text, error));
    }
    if (written != NULL) {
        decoding.written =
            cell_of_bigint(arena, strtoll(arena_string(&codec->scratch, written->text), NULL, 10));
    }
    for (size_t i = 0; i < object.item_count; i += 2) {
        size_t index = find_column(codec, object.items[i].text, i / 2);

        if (index != SIZE_MAX) {
            TRY(read_value(&decoding, index, &object.items[i + 1], error));
        }
    }
    *row = (ColdRow){decoding.cells, decoding.read_at};
    return STATUS_OK;
}
