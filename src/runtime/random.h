/* Random numbers from the kernel, for identifiers and jitter. */
#ifndef PAIL_RUNTIME_RANDOM_H
#define PAIL_RUNTIME_RANDOM_H

#include <stdint.h>

/* From 1 to INT64_MAX. */
int64_t random_positive(void);

#endif
