/*
 * Neighbouring rows of a log have most values in common. So a member whose text is that of the one
 * above it is not parsed again, and shares its cell.
 */
#include "archive/row_decoder.h"

#include "layout/packing.h"

/* What a member stands for, if it is no index in a row. */
#define PASSED_OVER SIZE_MAX
#define THE_WRITE_TIME (SIZE_MAX - 1)
#define THE_EXACT (SIZE_MAX - 2)

struct Member {
    Bytes text; /* through the comma or brace after it, so that 12 is not taken for 123 */
    size_t index;
    Cell cell; /* unset if the value is not of its type */
};

void decoder_destroy(Decoder *decoder)
{
    arena_destroy(&decoder->scratch);
    value_parser_destroy(&decoder->parser);
}

/* `likely` is the place in the schema that is tried first. */
static size_t find_column(const Decoder *decoder, Bytes name, size_t likely)
{
    const Schema *schema = decoder->schema;

    for (size_t i = 0; i < decoder->dropped_count; i++) {
        if (bytes_equal(name, bytes_of_string(decoder->dropped[i]))) {
            return PASSED_OVER;
        }
    }
    for (size_t tried = 0; tried < schema->column_count; tried++) {
        size_t index = (likely + tried) % schema->column_count;

        if (bytes_equal(name, bytes_of_string(schema->columns[index].name))) {
            return index < schema->partition_count ? PASSED_OVER : index - schema->partition_count;
        }
    }
    return PASSED_OVER;
}

static size_t identify(const Decoder *decoder, Bytes name, size_t place)
{
    if (bytes_equal(name, bytes_of_string(WRITTEN_NAME))) {
        return THE_WRITE_TIME;
    }
    if (bytes_equal(name, bytes_of_string(EXACT_NAME))) {
        return THE_EXACT;
    }
    return find_column(decoder, name, place);
}

static Cell convert(Decoder *decoder, const Member *member, const Literal *value)
{
    const Type *type = type_native(member->index == THE_WRITE_TIME ? TYPE_BIGINT : TYPE_TEXT);
    Error unused; /* it would quote the value */
    Cell cell;

    if (member->index == PASSED_OVER) {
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

static bool parse_member(Decoder *decoder, Bytes rest, size_t place, Member *member)
{
    Reader reader = reader_of(rest);
    Literal name;
    Literal value;

    if (!literal_take_member(&reader, &decoder->scratch, &name, &value) ||
        !(reader_accept(&reader, ',') || reader_accept(&reader, '}'))) {
        return false;
    }
    member->text = bytes_of(rest.data, rest.size - reader.rest.size);
    member->index = identify(decoder, name.text, place);
    member->cell = convert(decoder, member, &value);
    return true;
}

/* NULL if the JSON is malformed. */
static const Member *take_member(Decoder *decoder, Reader *line, size_t place)
{
    if (place == decoder->member_count) {
        ARENA_PUSH(decoder->arena, decoder->members, decoder->member_count, (Member){0});
    }

    Member *member = &decoder->members[place];
    bool is_repeated = member->text.size > 0 && bytes_start_with(line->rest, member->text);

    if (!is_repeated && !parse_member(decoder, line->rest, place, member)) {
        return NULL;
    }
    reader_take(line, member->text.size);
    return member;
}

/* One line on its way to a row. */
typedef struct Draft {
    Cell *cells;
    Cell written;
    Cell exact;
    int64_t read_at;
} Draft;

static bool read_members(Decoder *decoder, Bytes text, Draft *draft)
{
    Reader line = reader_of(text);
    bool more = true;

    if (!reader_accept(&line, '{')) {
        return false;
    }
    for (size_t place = 0; more; place++) {
        const Member *member = take_member(decoder, &line, place);

        if (member == NULL) {
            return false;
        }
        if (member->index == THE_WRITE_TIME) {
            draft->written = member->cell;
        } else if (member->index == THE_EXACT) {
            draft->exact = member->cell;
        } else if (member->index != PASSED_OVER) {
            draft->cells[member->index] = member->cell;
        }
        more = member->text.data[member->text.size - 1] == ',';
    }
    reader_accept(&line, '\n');
    return reader_done(&line) && !cell_is_unset(draft->written) && !cell_is_unset(draft->exact);
}

static Status apply_exact(Decoder *decoder, Draft *draft, Error *error)
{
    const Schema *schema = decoder->schema;
    Buffer packed = {0};
    bool is_hex = buffer_add_from_hex(&packed, draft->exact);
    Reader reader = reader_of(buffer_finish(&packed, decoder->arena));

    draft->read_at = (int64_t)(reader_varying(&reader) & INT64_MAX);
    while (reader.rest.size > 0) {
        Bytes name = bytes_unpack(&reader);
        size_t index = find_column(decoder, name, 0);
        const Cell *entry = cells_unpack(&reader, &decoder->scratch, 3);

        if (name.size == 0) {
            memcpy(draft->cells + stamp_index(schema, schema_row_size(schema)), entry + 1,
                   2 * sizeof(Cell));
        }
        if (index != PASSED_OVER && cell_has_value(entry[0])) {
            draft->cells[index] = entry[0];
        }
        if (index != PASSED_OVER && index >= schema->clustering_count) {
            memcpy(draft->cells + stamp_index(schema, index), entry + 1, 2 * sizeof(Cell));
        }
    }
    return is_hex && !reader.failed ? STATUS_OK : FAIL(error, EXACT_NAME " is malformed");
}

/* Checks the cells, and gives the line's write time to those that have none of their own. */
static Status finish(const Schema *schema, Draft *draft, Arena *arena, Error *error)
{
    bool is_bare = true;

    for (size_t i = 0; i < schema_row_size(schema); i++) {
        if (cell_is_unset(draft->cells[i])) {
            return FAIL(error, "a value of %s is not of its type",
                        schema_row_columns(schema)[i].name);
        }
        if (i >= schema->clustering_count && cell_has_value(draft->cells[i])) {
            Cell *written = &draft->cells[stamp_index(schema, i)];

            *written = cell_has_value(*written) ? *written : draft->written;
            is_bare = false;
        }
    }

    /* Nothing in the object would ever make it expire. */
    if (is_bare && marker_of(schema, draft->cells).state == MARKER_UNKNOWN) {
        marker_set(schema, draft->cells, marker_guess((StampedCells){0}), arena);
    }
    return STATUS_OK;
}

Status decoder_read(Decoder *decoder, Bytes line, ArchivedRow *row, Error *error)
{
    const Schema *schema = decoder->schema;
    Draft draft = {ARENA_ARRAY(decoder->arena, Cell, stamped_row_size(schema))};

    arena_rewind(&decoder->scratch);
    decoder->parser.arena = &decoder->scratch;
    decoder->parser.fields_by_position = true;
    if (!read_members(decoder, line, &draft)) {
        return FAIL(error, "a line is no JSON object of a row");
    }
    if (cell_has_value(draft.exact)) {
        TRY(apply_exact(decoder, &draft, error));
    }
    TRY(finish(schema, &draft, decoder->arena, error));
    *row = (ArchivedRow){draft.cells, draft.read_at};
    return STATUS_OK;
}
