/* Frames of the native protocol, version 4, and the replies that a client has to read. */
#ifndef PAIL_CQL_FRAME_H
#define PAIL_CQL_FRAME_H

#include "cql/cell.h"

enum { FRAME_HEADER_SIZE = 9, FRAME_MAX_BODY = 256 * MIB };

typedef enum Opcode {
    OPCODE_ERROR = 0x00,
    OPCODE_STARTUP = 0x01,
    OPCODE_READY = 0x02,
    OPCODE_AUTHENTICATE = 0x03,
    OPCODE_OPTIONS = 0x05,
    OPCODE_SUPPORTED = 0x06,
    OPCODE_QUERY = 0x07,
    OPCODE_RESULT = 0x08,
    OPCODE_PREPARE = 0x09,
    OPCODE_EXECUTE = 0x0a,
    OPCODE_REGISTER = 0x0b,
    OPCODE_EVENT = 0x0c,
    OPCODE_BATCH = 0x0d,
    OPCODE_AUTH_RESPONSE = 0x0f,
    OPCODE_AUTH_SUCCESS = 0x10,
} Opcode;

typedef enum ServerError {
    SERVER_NO_ERROR = -1,
    SERVER_INTERNAL = 0x0000,
    SERVER_UNAVAILABLE = 0x1000,
    SERVER_OVERLOADED = 0x1001,
    SERVER_BOOTSTRAPPING = 0x1002,
    SERVER_WRITE_TIMEOUT = 0x1100,
    SERVER_READ_TIMEOUT = 0x1200,
    SERVER_READ_FAILURE = 0x1300,
    SERVER_INVALID = 0x2200,
    SERVER_UNPREPARED = 0x2500,
} ServerError;

typedef struct Frame {
    uint8_t flags;
    int16_t stream;
    Opcode opcode;
    Bytes body;
} Frame;

void frame_write_request(Buffer *out, int16_t stream, Opcode opcode, Bytes body);

/* Reads FRAME_HEADER_SIZE bytes of a response. Sets the body's size, but not its data. */
Status frame_read_header(const uint8_t *header, Frame *frame, Error *error);

/* The protocol's [string] and [short bytes]. */
void frame_add_string(Buffer *out, Bytes string);
Bytes frame_read_string(Reader *reader);

typedef struct Reply {
    Opcode opcode;
    Bytes body;             /* past the tracing id, warnings and custom payload */
    ServerError error_code; /* SERVER_NO_ERROR unless this is an error */
    Bytes error_message;
    Bytes prepared_id;
    bool changed_schema;
    Cell *cells; /* row after row */
    size_t column_count;
    size_t row_count;
    Cell paging_state; /* null on the last page */
} Reply;

/* The reply borrows from the frame's body. A server's error is a reply, not a failure. */
Status reply_parse(const Frame *frame, Arena *arena, Reply *reply, Error *error);

static inline const Cell *reply_row(const Reply *reply, size_t index)
{
    return reply->cells + index * reply->column_count;
}

#endif
