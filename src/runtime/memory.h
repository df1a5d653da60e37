/* Heap allocation that cannot fail: running out of memory aborts, here and nowhere else. */
#ifndef PAIL_RUNTIME_MEMORY_H
#define PAIL_RUNTIME_MEMORY_H

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))

enum { KIB = 1024, MIB = 1024 * 1024 };

_Noreturn void memory_exhausted(void);

/* Passes on what a library's allocator returned, unless that is NULL. */
void *memory_check(void *allocation) __attribute__((returns_nonnull));

/* Zeroed. Release with free(). */
void *memory_new(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *allocation, size_t count, size_t size) __attribute__((returns_nonnull));

#endif
