/*
 * Neighbouring rows of a log have most values in common. So a JSON member whose text is the same as
 * in the previous line is not parsed again: the two rows share its cell.
 */
#include "archive/row_decoder.h"

#include "layout/packing.h"

/* A member's `index` is that of a cell in the row, or one of these. */
#define MEMBER_SKIPPED SIZE_MAX
#define MEMBER_WRITTEN (SIZE_MAX - 1)
#define MEMBER_EXACT (SIZE_MAX - 2)

struct Member {
    Bytes text; /* through the comma or brace after it, so that 12 is not taken for 123 */
    size_t index;
    Cell cell; /* unset if the value is not of its type */
};

void row_decoder_destroy(RowDecoder *decoder)
{
    arena_destroy(&decoder->scratch);
    value_parser_destroy(&decoder->parser);
}

/* `likely` is the index in the schema to try first. */
static size_t find_column(const RowDecoder *decoder, Bytes name, size_t likely)
{
    const Schema *schema = decoder->schema;

    for (size_t i = 0; i < decoder->dropped_count; i++) {
        if (bytes_equal(name, bytes_of_string(decoder->dropped[i]))) {
            return MEMBER_SKIPPED;
        }
    }
    for (size_t tried = 0; tried < schema->column_count; tried++) {
        size_t index = (likely + tried) % schema->column_count;

        if (bytes_equal(name, bytes_of_string(schema->columns[index].name))) {
            return index < schema->partition_count ? MEMBER_SKIPPED
                                                   : index - schema->partition_count;
        }
    }
    return MEMBER_SKIPPED;
}

static size_t identify(const RowDecoder *decoder, Bytes name, size_t position)
{
    if (bytes_equal(name, bytes_of_string(WRITTEN_NAME))) {
        return MEMBER_WRITTEN;
    }
    if (bytes_equal(name, bytes_of_string(EXACT_NAME))) {
        return MEMBER_EXACT;
    }
    return find_column(decoder, name, position);
}

static Cell convert(RowDecoder *decoder, const Member *member, const Literal *value)
{
    const Type *type = type_native(member->index == MEMBER_WRITTEN ? TYPE_BIGINT : TYPE_TEXT);
    Error unused; /* it would quote the value */
    Cell cell;

    if (member->index == MEMBER_SKIPPED) {
        return CELL_NULL;
    }
    if (member->index < schema_row_size(decoder->schema)) {
        type = schema_row_columns(decoder->schema)[member->index].type;
    }
    if (value_from_literal(&decoder->parser, type, value, &cell, &unused) != STATUS_OK) {
        return CELL_UNSET;
    }

    bool is_in_line = (uintptr_t)cell.data - (uintptr_t)member->text.data < member->text.size;

    return cell_has_value(cell) && !is_in_line ? arena_copy(decoder->arena, cell) : cell;
}

static bool parse_member(RowDecoder *decoder, Bytes rest, size_t position, Member *member)
{
    Reader reader = reader_of(rest);
    Literal name;
    Literal value;

    if (!literal_take_member(&reader, &decoder->scratch, &name, &value) ||
        !(reader_accept(&reader, ',') || reader_accept(&reader, '}'))) {
        return false;
    }
    member->text = bytes_of(rest.data, rest.size - reader.rest.size);
    member->index = identify(decoder, name.text, position);
    member->cell = convert(decoder, member, &value);
    return true;
}

/* NULL if the JSON is malformed. */
static const Member *take_member(RowDecoder *decoder, Reader *line, size_t position)
{
    if (position == decoder->member_count) {
        ARENA_PUSH(decoder->arena, decoder->members, decoder->member_count, (Member){0});
    }

    Member *member = &decoder->members[position];
    bool is_repeated = member->text.size > 0 && bytes_start_with(line->rest, member->text);

    if (!is_repeated && !parse_member(decoder, line->rest, position, member)) {
        return NULL;
    }
    reader_take(line, member->text.size);
    return member;
}

/* What has been decoded of one line so far. */
typedef struct PartialRow {
    Cell *cells;
    Cell written;
    Cell exact;
    int64_t read_at;
} PartialRow;

static bool read_members(RowDecoder *decoder, Bytes text, PartialRow *partial)
{
    Reader line = reader_of(text);
    bool more = true;

    if (!reader_accept(&line, '{')) {
        return false;
    }
    for (size_t position = 0; more; position++) {
        const Member *member = take_member(decoder, &line, position);

        if (member == NULL) {
            return false;
        }
        if (member->index == MEMBER_WRITTEN) {
            partial->written = member->cell;
        } else if (member->index == MEMBER_EXACT) {
            partial->exact = member->cell;
        } else if (member->index != MEMBER_SKIPPED) {
            partial->cells[member->index] = member->cell;
        }
        more = member->text.data[member->text.size - 1] == ',';
    }
    reader_accept(&line, '\n');
    return reader_done(&line) && !cell_is_unset(partial->written) && !cell_is_unset(partial->exact);
}

static Status apply_exact(RowDecoder *decoder, PartialRow *partial, Error *error)
{
    const Schema *schema = decoder->schema;
    Buffer packed = {0};
    bool is_hex = buffer_add_from_hex(&packed, partial->exact);
    Reader reader = reader_of(buffer_finish(&packed, decoder->arena));

    partial->read_at = (int64_t)(reader_varying(&reader) & INT64_MAX);
    while (reader.rest.size > 0) {
        Bytes name = bytes_unpack(&reader);
        size_t index = find_column(decoder, name, 0);
        const Cell *entry = cells_unpack(&reader, &decoder->scratch, 3);

        if (name.size == 0) {
            memcpy(partial->cells + stamp_index(schema, schema_row_size(schema)), entry + 1,
                   2 * sizeof(Cell));
        }
        if (index != MEMBER_SKIPPED && cell_has_value(entry[0])) {
            partial->cells[index] = entry[0];
        }
        if (index != MEMBER_SKIPPED && index >= schema->clustering_count) {
            memcpy(partial->cells + stamp_index(schema, index), entry + 1, 2 * sizeof(Cell));
        }
    }
    return is_hex && !reader.failed ? STATUS_OK : FAIL(error, EXACT_NAME " is malformed");
}

/* Checks the cells, and gives the line's write time to those that have none of their own. */
static Status finish(const Schema *schema, PartialRow *partial, Arena *arena, Error *error)
{
    bool is_bare = true;

    for (size_t i = 0; i < schema_row_size(schema); i++) {
        if (cell_is_unset(partial->cells[i])) {
            return FAIL(error, "a value of %s is not of its type",
                        schema_row_columns(schema)[i].name);
        }
        if (i >= schema->clustering_count && cell_has_value(partial->cells[i])) {
            Cell *written = &partial->cells[stamp_index(schema, i)];

            *written = cell_has_value(*written) ? *written : partial->written;
            is_bare = false;
        }
    }

    /*
     * A row with only a key and no known marker gets one without a TTL: nothing says when it ends.
     */
    if (is_bare && marker_of(schema, partial->cells).state == MARKER_UNKNOWN) {
        marker_set(schema, partial->cells, marker_guess((StampedCells){0}), arena);
    }
    return STATUS_OK;
}

Status row_decoder_read(RowDecoder *decoder, Bytes line, ArchivedRow *row, Error *error)
{
    const Schema *schema = decoder->schema;
    PartialRow partial = {ARENA_ARRAY(decoder->arena, Cell, stamped_row_size(schema))};

    arena_rewind(&decoder->scratch);
    decoder->parser.arena = &decoder->scratch;
    decoder->parser.fields_by_position = true;
    if (!read_members(decoder, line, &partial)) {
        return FAIL(error, "a line is not a row's JSON object");
    }
    if (cell_has_value(partial.exact)) {
        TRY(apply_exact(decoder, &partial, error));
    }
    TRY(finish(schema, &partial, decoder->arena, error));
    *row = (ArchivedRow){partial.cells, partial.read_at};
    return STATUS_OK;
}
