/* A byte array that grows as it is appended to. A zeroed Buffer is ready for use. */
#ifndef PAIL_RUNTIME_BUFFER_H
#define PAIL_RUNTIME_BUFFER_H

#include "runtime/arena.h"

typedef struct Buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
} Buffer;

void buffer_destroy(Buffer *buffer);

/* A local buffer that is destroyed on every way out of its block. */
#define ScopedBuffer __attribute__((cleanup(buffer_destroy))) Buffer
void buffer_enlarge(Buffer *buffer, size_t extra);

/* Returns room for `extra` bytes after the end. The size stays as it is. */
static inline uint8_t *buffer_reserve(Buffer *buffer, size_t extra)
{
    if (buffer->data == NULL || extra > buffer->capacity - buffer->size) {
        buffer_enlarge(buffer, extra);
    }
    return buffer->data + buffer->size;
}

/* Appends `extra` bytes for the caller to fill. */
static inline uint8_t *buffer_extend(Buffer *buffer, size_t extra)
{
    uint8_t *room = buffer_reserve(buffer, extra);

    buffer->size += extra;
    return room;
}

static inline void buffer_add(Buffer *buffer, Bytes bytes)
{
    if (bytes.size > 0) {
        memcpy(buffer_extend(buffer, bytes.size), bytes.data, bytes.size);
    }
}

static inline void buffer_add_byte(Buffer *buffer, uint8_t byte)
{
    *buffer_extend(buffer, 1) = byte;
}

static inline void buffer_add_string(Buffer *buffer, const char *string)
{
    buffer_add(buffer, bytes_of_string(string));
}

/* Big-endian, in 1 to 8 bytes. */
static inline void buffer_add_integer(Buffer *buffer, size_t size, uint64_t value)
{
    big_endian_store(buffer_extend(buffer, size), size, value);
}

/* Seven bits a byte, the lowest first (LEB128). */
static inline void buffer_add_varying(Buffer *buffer, uint64_t value)
{
    for (; value >= 0x80; value >>= 7) {
        buffer_add_byte(buffer, (uint8_t)(value | 0x80));
    }
    buffer_add_byte(buffer, (uint8_t)value);
}

/* Borrowed until the buffer next changes. The data is never NULL. */
static inline Bytes buffer_bytes(const Buffer *buffer)
{
    return buffer->data == NULL ? bytes_of_string("") : bytes_of(buffer->data, buffer->size);
}

void buffer_printf(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_add_decimal(Buffer *buffer, int64_t value);
void buffer_add_hex(Buffer *buffer, Bytes bytes);

/* Appends the bytes that the digits spell. False if they are not pairs of hex digits. */
bool buffer_add_from_hex(Buffer *buffer, Bytes digits);

/* Appends `text` between two `quote`s, doubling those inside it, as CSV, SQL and CQL do. */
void buffer_add_quoted(Buffer *buffer, Bytes text, char quote);

void buffer_drop_front(Buffer *buffer, size_t count);

/* Each moves the content into the arena and destroys the buffer. */
Bytes buffer_finish(Buffer *buffer, Arena *arena);
char *buffer_finish_string(Buffer *buffer, Arena *arena);

#endif
