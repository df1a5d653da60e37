#include "cql/types/number.h"

#include "runtime/byte_reader.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

enum {
    MACHINE_DIGITS = 30,    /* this many fit an Int128 with room to spare */
    MOST_LEADING_ZEROS = 20 /* a decimal that would need more is printed with an exponent */
};

/* A number as it is written: [sign] whole [. fraction] [e exponent]. */
typedef struct Numeral {
    bool negative;
    Bytes whole;
    Bytes fraction;
    bool has_exponent;
    int64_t exponent;
} Numeral;

static bool read_sign(Reader *reader)
{
    return !reader_accept(reader, '+') && reader_accept(reader, '-');
}

static bool read_numeral(Bytes text, Numeral *numeral)
{
    enum { MOST_EXPONENT_DIGITS = 12 };
    Reader reader = reader_of(text);

    *numeral = (Numeral){.negative = read_sign(&reader)};
    numeral->whole = reader_take_while(&reader, byte_is_digit);
    if (reader_accept(&reader, '.')) {
        numeral->fraction = reader_take_while(&reader, byte_is_digit);
    }
    numeral->has_exponent = reader_accept(&reader, 'e') || reader_accept(&reader, 'E');
    if (numeral->has_exponent) {
        bool negative = read_sign(&reader);
        Bytes digits = reader_take_while(&reader, byte_is_digit);

        if (digits.size == 0 || digits.size > MOST_EXPONENT_DIGITS) {
            return false;
        }
        numeral->exponent = (int64_t)digits_value(digits) * (negative ? -1 : 1);
    }

    size_t digit_count = numeral->whole.size + numeral->fraction.size;
    return reader_done(&reader) && digit_count > 0 && digit_count <= NUMBER_MAX_DIGITS;
}

Bytes varint_shortest(Bytes value)
{
    while (value.size > 1 && value.data[0] == (value.data[1] >= 0x80 ? 0xff : 0x00)) {
        value = bytes_after(value, 1);
    }
    return value;
}

void varint_add_number(BIGNUM *number, Buffer *out)
{
    /* In two's complement, -n is n - 1 with every bit flipped. */
    bool negative = BN_is_negative(number);

    if (negative) {
        BN_add_word(number, 1);
    }

    int size = BN_num_bits(number) / 8 + 1;
    uint8_t *encoded = buffer_extend(out, (size_t)size);

    BN_bn2binpad(number, encoded, size);
    for (int i = 0; negative && i < size; i++) {
        encoded[i] ^= 0xff;
    }
    BN_free(number);
}

BIGNUM *varint_to_number(Bytes value)
{
    BIGNUM *number = memory_check(BN_bin2bn(value.data, (int)value.size, NULL));

    if (value.data[0] >= 0x80) {
        BIGNUM *modulus = memory_check(BN_new());

        BN_set_bit(modulus, (int)value.size * 8);
        BN_sub(number, number, modulus);
        BN_free(modulus);
    }
    return number;
}

/* Appends the varint that the digits of `whole` and then of `fraction` spell. */
static void add_varint(bool negative, Bytes whole, Bytes fraction, Buffer *out)
{
    ScopedBuffer text = {0};
    BIGNUM *number = NULL;

    buffer_add_string(&text, negative ? "-0" : "0");
    buffer_add(&text, whole);
    buffer_add(&text, fraction);
    buffer_add_byte(&text, '\0');
    BN_dec2bn(&number, (const char *)text.data);

    varint_add_number(memory_check(number), out);
}

static bool is_zero_digit(uint8_t byte)
{
    return byte == '0';
}

static Bytes without_leading_zeros(Bytes digits)
{
    Reader reader = reader_of(digits);

    reader_take_while(&reader, is_zero_digit);
    return reader.rest;
}

bool integer_parse(Bytes text, size_t size, Buffer *out)
{
    Numeral numeral;

    /*
     * "12.0" is a whole number. "1.2E+15" is one whose digits a spreadsheet has dropped, and
     * "12.000" may mean twelve thousand.
     */
    if (!read_numeral(text, &numeral) || numeral.has_exponent || numeral.fraction.size == 3 ||
        without_leading_zeros(numeral.fraction).size > 0) {
        return false;
    }
    if (size == 0) {
        add_varint(numeral.negative, numeral.whole, (Bytes){0}, out);
        return true;
    }

    Bytes digits = without_leading_zeros(numeral.whole);
    if (digits.size > MACHINE_DIGITS) {
        return false;
    }

    Int128 value = digits_value(digits) * (numeral.negative ? -1 : 1);
    Int128 limit = (Int128)1 << (size * 8 - 1);

    if (value < -limit || value >= limit) {
        return false;
    }
    buffer_add_integer(out, size, (uint64_t)value);
    return true;
}

bool decimal_parse(Bytes text, Buffer *out)
{
    Numeral numeral;

    if (!read_numeral(text, &numeral)) {
        return false;
    }

    int64_t scale = (int64_t)numeral.fraction.size - numeral.exponent;
    if (scale < INT32_MIN || scale > INT32_MAX) {
        return false;
    }
    buffer_add_integer(out, DECIMAL_SCALE_SIZE, (uint64_t)scale);
    add_varint(numeral.negative, numeral.whole, numeral.fraction, out);
    return true;
}

static bool is_special_real(Bytes text)
{
    Reader reader = reader_of(text);

    read_sign(&reader);
    return bytes_are_word(text, "nan") || bytes_are_word(reader.rest, "infinity") ||
           bytes_are_word(reader.rest, "inf");
}

bool real_parse(Bytes text, size_t size, Buffer *out)
{
    char terminated[NUMBER_MAX_DIGITS * 2];
    Numeral numeral;
    bool special = is_special_real(text);

    if (!special && !read_numeral(text, &numeral)) {
        return false;
    }
    snprintf(terminated, sizeof terminated, "%.*s", BYTES_ARGS(text));

    if (size == sizeof(float)) {
        float value = strtof(terminated, NULL);
        uint32_t bits;

        memcpy(&bits, &value, sizeof bits);
        buffer_add_integer(out, size, bits);
        return special || isfinite(value);
    }

    double value = strtod(terminated, NULL);
    uint64_t bits;

    memcpy(&bits, &value, sizeof bits);
    buffer_add_integer(out, size, bits);
    return special || isfinite(value);
}

void varint_format(Bytes value, Buffer *out)
{
    if (value.size <= sizeof(int64_t)) {
        buffer_add_decimal(out, big_endian_load_signed(value.data, value.size));
        return;
    }

    BIGNUM *number = varint_to_number(value);
    char *digits = memory_check(BN_bn2dec(number));
    buffer_add_string(out, digits);
    OPENSSL_free(digits);
    BN_free(number);
}

/* Keeps the scale, so that 1.10 stays 1.10. */
bool decimal_format(Bytes value, Buffer *out)
{
    ScopedBuffer unscaled = {0};

    if (value.size <= DECIMAL_SCALE_SIZE) {
        return false;
    }
    varint_format(bytes_after(value, DECIMAL_SCALE_SIZE), &unscaled);

    int64_t scale = big_endian_load_signed(value.data, DECIMAL_SCALE_SIZE);
    bool negative = value.data[DECIMAL_SCALE_SIZE] >= 0x80;
    Bytes digits = bytes_after(buffer_bytes(&unscaled), negative);
    int64_t whole_digits = (int64_t)digits.size - scale;

    buffer_add_string(out, negative ? "-" : "");
    if (scale == 0) {
        buffer_add(out, digits);
    } else if (scale < 0 || whole_digits < -MOST_LEADING_ZEROS) {
        buffer_printf(out, "%.*sE%+lld", BYTES_ARGS(digits), (long long)-scale);
    } else if (whole_digits > 0) {
        buffer_add(out, bytes_of(digits.data, (size_t)whole_digits));
        buffer_add_byte(out, '.');
        buffer_add(out, bytes_after(digits, (size_t)whole_digits));
    } else {
        buffer_add_string(out, "0.");
        memset(buffer_extend(out, (size_t)-whole_digits), '0', (size_t)-whole_digits);
        buffer_add(out, digits);
    }
    return true;
}

double real_value(Bytes value)
{
    uint64_t bits = big_endian_load(value.data, value.size);
    uint32_t narrow_bits = (uint32_t)bits;
    double wide;
    float narrow;

    memcpy(&wide, &bits, sizeof wide);
    memcpy(&narrow, &narrow_bits, sizeof narrow);
    return value.size == sizeof(float) ? narrow : wide;
}

/* Prints the fewest digits that read back as the same value. */
void real_format(Bytes value, Buffer *out)
{
    bool narrow = value.size == sizeof(float);
    double number = real_value(value);
    char text[sizeof "-1.2345678901234567e-308" + 8];

    if (isnan(number)) {
        buffer_add_string(out, "NaN");
        return;
    }
    if (isinf(number)) {
        buffer_add_string(out, number < 0 ? "-Infinity" : "Infinity");
        return;
    }
    for (int precision = narrow ? FLT_DIG : DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
        snprintf(text, sizeof text, "%.*g", precision, number);
        if ((narrow ? strtof(text, NULL) : strtod(text, NULL)) == number) {
            break;
        }
    }
    buffer_add_string(out, text);
    if (strcmp(text, "-0") == 0) {
        buffer_add_string(out, ".0"); /* JSON readers take "-0" for the integer 0 */
    }
}
