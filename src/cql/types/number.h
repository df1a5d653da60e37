/* Converts numbers between text and their CQL encoding. The parsers append the encoded value. */
#ifndef PAIL_CQL_TYPES_NUMBER_H
#define PAIL_CQL_TYPES_NUMBER_H

#include "runtime/buffer.h"

#include <openssl/bn.h>

/* Converting a longer number would take quadratic time. */
enum { NUMBER_MAX_DIGITS = 10000 };

/* A decimal is its scale, in this many bytes, and then a varint. */
enum { DECIMAL_SCALE_SIZE = 4 };

/* Takes only decimal digits, and at most 38. */
static inline Int128 digits_value(Bytes digits)
{
    Int128 value = 0;

    for (size_t i = 0; i < digits.size; i++) {
        value = value * 10 + (digits.data[i] - '0');
    }
    return value;
}

/* `size` is the integer type's size in bytes, or 0 for a varint. */
bool integer_parse(Bytes text, size_t size, Buffer *out);
bool decimal_parse(Bytes text, Buffer *out);

/* `size` is 4 for a float and 8 for a double. */
bool real_parse(Bytes text, size_t size, Buffer *out);

/* The value must not be empty. */
void varint_format(Bytes value, Buffer *out);
bool decimal_format(Bytes value, Buffer *out);
void real_format(Bytes value, Buffer *out);
double real_value(Bytes value);

/* Returns the varint without the leading bytes that only repeat the sign. */
Bytes varint_shortest(Bytes value);

/* varint_to_number needs a value that is not empty. varint_add_number frees the number. */
BIGNUM *varint_to_number(Bytes value);
void varint_add_number(BIGNUM *number, Buffer *out);

#endif
