#include "runtime/buffer.h"

#include <openssl/crypto.h>
#include <stdarg.h>
#include <stdio.h>

enum { FIRST_CAPACITY = 256 };

void buffer_destroy(Buffer *buffer)
{
    free(buffer->data);
    *buffer = (Buffer){0};
}

void buffer_enlarge(Buffer *buffer, size_t extra)
{
    size_t needed;

    if (__builtin_add_overflow(buffer->size, extra, &needed)) {
        memory_exhausted();
    }
    buffer->capacity = MAX_OF(needed, MAX_OF(buffer->capacity * 2, FIRST_CAPACITY));
    buffer->data = memory_resize(buffer->data, buffer->capacity, 1);
}

void buffer_printf(Buffer *buffer, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    va_start(arguments, format);
    vsnprintf((char *)buffer_reserve(buffer, size + 1), size + 1, format, arguments);
    va_end(arguments);
    buffer->size += size;
}

void buffer_add_decimal(Buffer *buffer, int64_t value)
{
    char digits[sizeof "-9223372036854775808"];
    size_t start = sizeof digits;
    uint64_t magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;

    do {
        digits[--start] = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude > 0);
    if (value < 0) {
        digits[--start] = '-';
    }
    buffer_add(buffer, bytes_of(digits + start, sizeof digits - start));
}

void buffer_add_hex(Buffer *buffer, Bytes bytes)
{
    static const char digits[] = "0123456789abcdef";
    uint8_t *room = buffer_extend(buffer, bytes.size * 2);

    for (size_t i = 0; i < bytes.size; i++) {
        room[i * 2] = digits[bytes.data[i] >> 4];
        room[i * 2 + 1] = digits[bytes.data[i] & 0xf];
    }
}

bool buffer_add_from_hex(Buffer *buffer, Bytes digits)
{
    if (digits.size % 2 != 0) {
        return false;
    }
    for (size_t i = 0; i < digits.size; i += 2) {
        int high = OPENSSL_hexchar2int(digits.data[i]);
        int low = OPENSSL_hexchar2int(digits.data[i + 1]);

        if (high < 0 || low < 0) {
            return false;
        }
        buffer_add_byte(buffer, (uint8_t)(high << 4 | low));
    }
    return true;
}

void buffer_add_quoted(Buffer *buffer, Bytes text, char quote)
{
    buffer_add_byte(buffer, (uint8_t)quote);

    uint8_t *next = buffer_reserve(buffer, 2 * text.size + 1);

    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == (uint8_t)quote) {
            *next++ = (uint8_t)quote;
        }
        *next++ = text.data[i];
    }
    *next++ = (uint8_t)quote;
    buffer->size = (size_t)(next - buffer->data);
}

void buffer_drop_front(Buffer *buffer, size_t count)
{
    if (count > 0) {
        buffer->size -= count;
        memmove(buffer->data, buffer->data + count, buffer->size);
    }
}

Bytes buffer_finish(Buffer *buffer, Arena *arena)
{
    Bytes copy = arena_copy(arena, buffer_bytes(buffer));

    buffer_destroy(buffer);
    return copy;
}

char *buffer_finish_string(Buffer *buffer, Arena *arena)
{
    char *copy = arena_string(arena, buffer_bytes(buffer));

    buffer_destroy(buffer);
    return copy;
}
