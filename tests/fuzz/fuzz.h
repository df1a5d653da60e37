/* What the fuzz targets share. Each file is one target, with seeds in seeds/NAME. */
#ifndef PAIL_TESTS_FUZZ_H
#define PAIL_TESTS_FUZZ_H

#include "runtime/buffer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void fuzz_require(bool condition)
{
    if (!condition) {
        abort();
    }
}

/* Takes the input's next line off it. */
static inline Bytes fuzz_take_line(Bytes *input)
{
    const uint8_t *end = input->size == 0 ? NULL : memchr(input->data, '\n', input->size);
    Bytes line = bytes_of(input->data, end == NULL ? input->size : (size_t)(end - input->data));

    *input = bytes_after(*input, line.size + (end != NULL));
    return line;
}

#endif
