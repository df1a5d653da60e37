/* The files that are built into the binary. scripts/embed writes the table. */
#ifndef PAIL_HTTP_ASSETS_H
#define PAIL_HTTP_ASSETS_H

#include "runtime/bytes.h"

typedef struct Asset {
    const char *name; /* NULL ends the table */
    Bytes content;
} Asset;

extern const Asset assets[];

#endif
