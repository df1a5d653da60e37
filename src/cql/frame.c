#include "cql/frame.h"

enum { VERSION = 4, RESPONSE_BIT = 0x80, MAX_TYPE_DEPTH = 64, TRACING_ID_SIZE = 16 };

enum { FLAG_COMPRESSED = 0x01, FLAG_TRACING = 0x02, FLAG_PAYLOAD = 0x04, FLAG_WARNINGS = 0x08 };

enum { RESULT_ROWS = 2, RESULT_PREPARED = 4, RESULT_SCHEMA_CHANGE = 5 };

enum { ROWS_ONE_TABLE = 0x01, ROWS_MORE_PAGES = 0x02, ROWS_NO_METADATA = 0x04 };

enum {
    WIRE_CUSTOM = 0x00,
    WIRE_LIST = 0x20,
    WIRE_MAP = 0x21,
    WIRE_SET = 0x22,
    WIRE_USER = 0x30,
    WIRE_TUPLE = 0x31,
};

void frame_write_request(Buffer *out, int16_t stream, Opcode opcode, Bytes body)
{
    buffer_add_byte(out, VERSION);
    buffer_add_byte(out, 0);
    buffer_add_integer(out, 2, (uint16_t)stream);
    buffer_add_byte(out, opcode);
    buffer_add_integer(out, 4, body.size);
    buffer_add(out, body);
}

Status frame_read_header(const uint8_t *header, Frame *frame, Error *error)
{
    Reader reader = reader_of(bytes_of(header, FRAME_HEADER_SIZE));
    uint64_t version = reader_integer(&reader, 1);

    frame->flags = (uint8_t)reader_integer(&reader, 1);
    frame->stream = (int16_t)reader_integer(&reader, 2);
    frame->opcode = (Opcode)reader_integer(&reader, 1);
    frame->body = bytes_of(NULL, reader_integer(&reader, 4));

    if (version != (RESPONSE_BIT | VERSION) || (frame->flags & FLAG_COMPRESSED) != 0) {
        return FAIL(error, "the answer is not CQL's protocol v4: is this its port, and does the "
                           "server want --tls?");
    }
    if (frame->body.size > FRAME_MAX_BODY) {
        return FAIL(error, "the server sent a frame of more than %d MiB", FRAME_MAX_BODY / MIB);
    }
    return STATUS_OK;
}

void frame_add_string(Buffer *out, Bytes string)
{
    buffer_add_integer(out, 2, string.size);
    buffer_add(out, string);
}

Bytes frame_read_string(Reader *reader)
{
    return reader_take(reader, reader_integer(reader, 2));
}

static void skip_strings(Reader *reader, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        frame_read_string(reader);
    }
}

static void skip_preamble(Reader *reader, uint8_t flags)
{
    if ((flags & FLAG_TRACING) != 0) {
        reader_take(reader, TRACING_ID_SIZE);
    }
    if ((flags & FLAG_WARNINGS) != 0) {
        skip_strings(reader, reader_integer(reader, 2));
    }
    if ((flags & FLAG_PAYLOAD) != 0) {
        for (size_t left = reader_integer(reader, 2); left > 0; left--) {
            frame_read_string(reader);
            cell_read(reader);
        }
    }
}

static void skip_type(Reader *reader, int depth)
{
    uint64_t id = reader_integer(reader, 2);
    size_t members = id == WIRE_MAP ? 2 : id == WIRE_LIST || id == WIRE_SET;

    if (depth > MAX_TYPE_DEPTH) {
        reader_fail(reader);
    }
    skip_strings(reader, id == WIRE_USER ? 2 : id == WIRE_CUSTOM);
    if (id == WIRE_USER || id == WIRE_TUPLE) {
        members = reader_integer(reader, 2);
    }
    for (size_t i = 0; i < members && !reader->failed; i++) {
        skip_strings(reader, id == WIRE_USER);
        skip_type(reader, depth + 1);
    }
}

/* pail names its columns and knows their types, so it has no use for their descriptions. */
static void skip_column_descriptions(Reader *reader, uint64_t flags, size_t count)
{
    bool one_table = (flags & ROWS_ONE_TABLE) != 0;

    if ((flags & ROWS_NO_METADATA) != 0) {
        return;
    }
    skip_strings(reader, one_table ? 2 : 0);
    for (size_t i = 0; i < count && !reader->failed; i++) {
        skip_strings(reader, one_table ? 1 : 3);
        skip_type(reader, 0);
    }
}

static void read_rows(Reader *reader, Arena *arena, Reply *reply)
{
    uint64_t flags = reader_integer(reader, 4);

    reply->column_count = reader_integer(reader, 4);
    if ((flags & ROWS_MORE_PAGES) != 0) {
        reply->paging_state = cell_read(reader);
    }
    skip_column_descriptions(reader, flags, reply->column_count);
    reply->row_count = reader_integer(reader, 4);

    uint64_t cell_count = (uint64_t)reply->row_count * reply->column_count;
    if (reply->column_count == 0 || cell_count > reader->rest.size / CELL_LENGTH_SIZE) {
        reader_fail(reader);
        return;
    }
    reply->cells = arena_allocate(arena, cell_count * sizeof(Cell));
    for (size_t i = 0; i < cell_count; i++) {
        reply->cells[i] = cell_read(reader);
    }
}

static void read_result(Reader *reader, Arena *arena, Reply *reply)
{
    uint64_t kind = reader_integer(reader, 4);

    if (kind == RESULT_ROWS) {
        read_rows(reader, arena, reply);
    } else if (kind == RESULT_PREPARED) {
        reply->prepared_id = frame_read_string(reader);
    }
    reply->changed_schema = kind == RESULT_SCHEMA_CHANGE;
}

Status reply_parse(const Frame *frame, Arena *arena, Reply *reply, Error *error)
{
    Reader reader = reader_of(frame->body);

    skip_preamble(&reader, frame->flags);
    *reply = (Reply){.opcode = frame->opcode, .body = reader.rest, .error_code = SERVER_NO_ERROR};
    if (frame->opcode == OPCODE_ERROR) {
        reply->error_code = (ServerError)(reader_integer(&reader, 4) & INT32_MAX);
        reply->error_message = frame_read_string(&reader);
    } else if (frame->opcode == OPCODE_RESULT) {
        read_result(&reader, arena, reply);
    }
    return reader.failed ? FAIL(error, "the server sent a malformed frame") : STATUS_OK;
}
