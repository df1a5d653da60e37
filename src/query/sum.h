/* Adds numbers as the database's sum() does: integers wrap, and real numbers are compensated. */
#ifndef PAIL_QUERY_SUM_H
#define PAIL_QUERY_SUM_H

#include "cql/types/cell.h"
#include "cql/types/type.h"
#include "runtime/error.h"

#include <openssl/bn.h>

/* Starts zeroed. */
typedef struct Sum {
    uint64_t integer;
    double real;
    double compensation;
    double uncompensated;
    BIGNUM *unscaled; /* of varints and decimals */
    int32_t scale;
} Sum;

void sum_destroy(Sum *sum);
Status sum_add(Sum *sum, const Type *type, Cell value, Error *error);
Cell sum_result(const Sum *sum, const Type *type, Arena *arena);

#endif
