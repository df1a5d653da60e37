#include "runtime/memory.h"

#include <stdio.h>

void memory_exhausted(void)
{
    fputs("pail: out of memory\n", stderr);
    abort();
}

void *memory_check(void *allocation)
{
    if (allocation == NULL) {
        memory_exhausted();
    }
    return allocation;
}

void *memory_new(size_t count, size_t size)
{
    return memory_check(calloc(MAX_OF(count, 1), size));
}

void *memory_resize(void *allocation, size_t count, size_t size)
{
    return memory_check(reallocarray(allocation, MAX_OF(count, 1), size));
}
