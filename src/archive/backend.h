/* What the two kinds of object store, local_files.h and s3.h, have in common. */
#ifndef PAIL_ARCHIVE_BACKEND_H
#define PAIL_ARCHIVE_BACKEND_H

#include "runtime/buffer.h"

/* The most bytes that one read returns. */
enum { BACKEND_LARGEST_READ = 64 * MIB };

typedef Status UrlVisitor(void *context, const char *url, Error *error);

#endif
