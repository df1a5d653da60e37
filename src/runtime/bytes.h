/* Bytes, a pointer and a size that borrow their data, and big-endian integers. */
#ifndef PAIL_RUNTIME_BYTES_H
#define PAIL_RUNTIME_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

/* With the alignment that arenas give. */
__extension__ typedef __int128 Int128 __attribute__((aligned(8)));

typedef struct Bytes {
    const uint8_t *data;
    size_t size;
} Bytes;

/* The arguments of a "%.*s". */
#define BYTES_ARGS(bytes) (int)(bytes).size, (const char *)(bytes).data

static inline Bytes bytes_of(const void *data, size_t size)
{
    return (Bytes){data, size};
}

static inline Bytes bytes_of_string(const char *string)
{
    return bytes_of(string, strlen(string));
}

static inline Bytes bytes_after(Bytes bytes, size_t skipped)
{
    return bytes_of(bytes.data + skipped, bytes.size - skipped);
}

static inline int bytes_compare(Bytes left, Bytes right)
{
    size_t shared = left.size < right.size ? left.size : right.size;
    int order = shared == 0 ? 0 : memcmp(left.data, right.data, shared);

    return order != 0 ? order : (left.size > right.size) - (left.size < right.size);
}

static inline bool bytes_equal(Bytes left, Bytes right)
{
    return left.size == right.size && bytes_compare(left, right) == 0;
}

static inline bool bytes_start_with(Bytes bytes, Bytes prefix)
{
    return bytes.size >= prefix.size && bytes_equal(bytes_of(bytes.data, prefix.size), prefix);
}

/* Compares with an ASCII word, in any letter case. */
static inline bool bytes_are_word(Bytes bytes, const char *word)
{
    return bytes.size == strlen(word) &&
           (bytes.size == 0 || strncasecmp((const char *)bytes.data, word, bytes.size) == 0);
}

static inline bool byte_is_space(uint8_t byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

static inline bool byte_is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

static inline Bytes bytes_trim(Bytes bytes)
{
    while (bytes.size > 0 && byte_is_space(bytes.data[0])) {
        bytes = bytes_after(bytes, 1);
    }
    while (bytes.size > 0 && byte_is_space(bytes.data[bytes.size - 1])) {
        bytes.size--;
    }
    return bytes;
}

/* `size` is 0 to 8. */
static inline uint64_t big_endian_load(const uint8_t *data, size_t size)
{
    uint64_t value = 0;

#pragma GCC unroll 8
    for (size_t i = 0; i < size; i++) {
        value = value << 8 | data[i];
    }
    return value;
}

/* `size` is 1 to 8. */
static inline int64_t big_endian_load_signed(const uint8_t *data, size_t size)
{
    uint64_t sign = (uint64_t)1 << ((size * 8 - 1) % 64);

    return (int64_t)((big_endian_load(data, size) ^ sign) - sign);
}

static inline void big_endian_store(uint8_t *data, size_t size, uint64_t value)
{
#pragma GCC unroll 8
    for (size_t i = size; i > 0; i--) {
        data[i - 1] = (uint8_t)value;
        value >>= 8;
    }
}

/* Whether `word` is among `words`, which are separated by spaces. */
static inline bool words_include(const char *words, const char *word)
{
    for (; *words != '\0'; words += strspn(words, " ")) {
        Bytes next = bytes_of(words, strcspn(words, " "));

        if (bytes_equal(next, bytes_of_string(word))) {
            return true;
        }
        words += next.size;
    }
    return false;
}

#endif
