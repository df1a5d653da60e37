#include "runtime/random.h"

#include <stdlib.h>
#include <unistd.h>

int64_t random_positive(void)
{
    uint64_t bits;

    if (getentropy(&bits, sizeof bits) != 0) {
        abort();
    }
    return (int64_t)(bits % INT64_MAX) + 1;
}
