#include "query/sum.h"

#include "cql/types/number.h"

#include <math.h>

void sum_destroy(Sum *sum)
{
    BN_free(sum->unscaled);
}

/* Kahan's summation. */
static void add_real(Sum *sum, double value)
{
    double corrected = value - sum->compensation;
    double rounded = sum->real + corrected;

    sum->compensation = (rounded - sum->real) - corrected;
    sum->real = rounded;
    sum->uncompensated += value;
}

static void append_zeros(BIGNUM *number, int64_t count)
{
    for (; count > 0; count--) {
        BN_mul_word(number, 10);
    }
}

static Status add_scaled(Sum *sum, Bytes unscaled, int32_t scale, Error *error)
{
    if (scale > NUMBER_MAX_DIGITS || scale < -NUMBER_MAX_DIGITS) {
        return MISUSE(error, "pail does not sum numbers of more than %d digits", NUMBER_MAX_DIGITS);
    }
    if (sum->unscaled == NULL) {
        sum->unscaled = memory_check(BN_new());
    }

    BIGNUM *term = varint_to_number(unscaled);

    append_zeros(term, sum->scale - scale);
    append_zeros(sum->unscaled, scale - sum->scale);
    sum->scale = MAX_OF(sum->scale, scale);
    BN_add(sum->unscaled, sum->unscaled, term);
    BN_free(term);
    return STATUS_OK;
}

Status sum_add(Sum *sum, const Type *type, Cell value, Error *error)
{
    if (value.size == 0) {
        return STATUS_OK;
    }
    if (type->kind == TYPE_VARINT) {
        return add_scaled(sum, value, 0, error);
    }
    if (type->kind == TYPE_DECIMAL && value.size > DECIMAL_SCALE_SIZE) {
        return add_scaled(sum, bytes_after(value, DECIMAL_SCALE_SIZE),
                          (int32_t)big_endian_load(value.data, DECIMAL_SCALE_SIZE), error);
    }
    if (type->kind == TYPE_FLOAT || type->kind == TYPE_DOUBLE) {
        add_real(sum, real_value(value));
    } else {
        sum->integer += (uint64_t)cell_integer(value);
    }
    return STATUS_OK;
}

static Cell real_result(const Sum *sum, size_t size, Arena *arena)
{
    double wide = sum->real + sum->compensation;
    int64_t wide_bits;
    int32_t narrow_bits;

    if (isnan(wide) && isinf(sum->uncompensated)) {
        wide = sum->uncompensated;
    }

    float narrow = (float)wide;

    memcpy(&wide_bits, &wide, sizeof wide);
    memcpy(&narrow_bits, &narrow, sizeof narrow);
    return cell_of_integer(arena, size, size == sizeof narrow ? narrow_bits : wide_bits);
}

Cell sum_result(const Sum *sum, const Type *type, Arena *arena)
{
    size_t size = type_fixed_size(type);
    Buffer result = {0};

    if (type->kind == TYPE_FLOAT || type->kind == TYPE_DOUBLE) {
        return real_result(sum, size, arena);
    }
    if (size > 0) {
        return cell_of_integer(arena, size, (int64_t)sum->integer);
    }
    if (type->kind == TYPE_DECIMAL) {
        buffer_add_integer(&result, DECIMAL_SCALE_SIZE, (uint64_t)sum->scale);
    }
    varint_add_number(memory_check(sum->unscaled != NULL ? BN_dup(sum->unscaled) : BN_new()),
                      &result);
    return buffer_finish(&result, arena);
}
