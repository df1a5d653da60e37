#include "cql/protocol/frame.h"

enum { TRACING_ID_SIZE = 16 };

/* Where the header's fields start. */
enum { AT_VERSION, AT_FLAGS, AT_STREAM, AT_OPCODE = 4, AT_LENGTH };

void frame_write_header(Buffer *out, const Frame *frame)
{
    uint8_t *header = buffer_extend(out, FRAME_HEADER_SIZE);

    header[AT_VERSION] = frame->version;
    header[AT_FLAGS] = frame->flags;
    big_endian_store(header + AT_STREAM, sizeof(int16_t), (uint16_t)frame->stream);
    header[AT_OPCODE] = (uint8_t)frame->opcode;
    big_endian_store(header + AT_LENGTH, sizeof(int32_t), frame->body.size);
}

void frame_write(Buffer *out, const Frame *frame)
{
    frame_write_header(out, frame);
    buffer_add(out, frame->body);
}

Frame frame_read_header(const uint8_t *header)
{
    return (Frame){
        .version = header[AT_VERSION],
        .flags = header[AT_FLAGS],
        .stream = (int16_t)big_endian_load(header + AT_STREAM, sizeof(int16_t)),
        .opcode = (Opcode)header[AT_OPCODE],
        .body.size = big_endian_load(header + AT_LENGTH, sizeof(int32_t)),
    };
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

void frame_skip_strings(Reader *reader, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        frame_read_string(reader);
    }
}

Reader frame_open_body(const Frame *frame)
{
    Reader reader = reader_of(frame->body);
    bool is_response = frame->version == FRAME_RESPONSE;

    if (is_response && (frame->flags & FRAME_TRACING) != 0) {
        reader_take(&reader, TRACING_ID_SIZE);
    }
    if (is_response && (frame->flags & FRAME_WARNINGS) != 0) {
        frame_skip_strings(&reader, reader_integer(&reader, 2));
    }
    if ((frame->flags & FRAME_PAYLOAD) != 0) {
        for (size_t left = reader_integer(&reader, 2); left > 0; left--) {
            frame_read_string(&reader);
            cell_read(&reader);
        }
    }
    return reader;
}
