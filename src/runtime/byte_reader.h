/*
 * Parses a byte array from front to back. Reading past the end returns zeros and sets `failed`, so
 * a parser needs to check only once, at the end.
 */
#ifndef PAIL_RUNTIME_BYTE_READER_H
#define PAIL_RUNTIME_BYTE_READER_H

#include "runtime/bytes.h"

typedef struct Reader {
    Bytes rest;
    bool failed;
} Reader;

static inline Reader reader_of(Bytes bytes)
{
    return (Reader){.rest = bytes.data == NULL ? bytes_of_string("") : bytes};
}

static inline void reader_fail(Reader *reader)
{
    reader->failed = true;
    reader->rest.size = 0;
}

/* True if everything was read, and no more. */
static inline bool reader_done(const Reader *reader)
{
    return !reader->failed && reader->rest.size == 0;
}

static inline Bytes reader_take(Reader *reader, size_t size)
{
    Bytes taken = {reader->rest.data, size};

    if (size > reader->rest.size) {
        reader_fail(reader);
        return reader->rest;
    }
    reader->rest = bytes_after(reader->rest, size);
    return taken;
}

/* Big-endian, in 1 to 8 bytes. */
static inline uint64_t reader_integer(Reader *reader, size_t size)
{
    Bytes taken = reader_take(reader, size);

    return taken.size == size ? big_endian_load(taken.data, size) : 0;
}

/* Reads what buffer_add_varying wrote. */
static inline uint64_t reader_varying(Reader *reader)
{
    uint64_t value = 0;

    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = reader_integer(reader, 1);

        value |= (byte & 0x7f) << shift;
        if (byte < 0x80) {
            return value;
        }
    }
    reader_fail(reader);
    return 0;
}

/* The next byte, or 0 at the end. */
static inline uint8_t reader_peek(const Reader *reader)
{
    return reader->rest.size > 0 ? reader->rest.data[0] : 0;
}

/* Takes the next byte if it is the one given. */
static inline bool reader_accept(Reader *reader, char byte)
{
    if (reader->rest.size == 0 || reader->rest.data[0] != (uint8_t)byte) {
        return false;
    }
    reader->rest = bytes_after(reader->rest, 1);
    return true;
}

static inline Bytes reader_take_while(Reader *reader, bool (*belongs)(uint8_t))
{
    size_t size = 0;

    while (size < reader->rest.size && belongs(reader->rest.data[size])) {
        size++;
    }
    return reader_take(reader, size);
}

#endif
