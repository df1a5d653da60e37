/*
 * Where archives are kept: files in a directory, or objects in an S3-compatible store. Each is
 * named by a URL, which is an absolute path or s3://BUCKET/KEY. A failure names it. All calls may
 * yield.
 */
#ifndef PAIL_ARCHIVE_OBJECT_STORE_H
#define PAIL_ARCHIVE_OBJECT_STORE_H

#include "archive/backend.h"

/* Turns what a user types into a folder's URL, without a slash at its end. Does not yield. */
Status object_store_resolve(const char *typed, Arena *arena, const char **url, Error *error);

/* It appears whole or not at all, and has been stored for good on return. */
Status object_store_put(const char *url, Bytes content, Error *error);

/* Appends exactly `size` bytes from the offset on, or with a size of 0 the whole of a small one. */
Status object_store_get(const char *url, uint64_t offset, size_t size, Buffer *out, Error *error);

/* One that is missing is no failure. */
Status object_store_remove(const char *url, Error *error);

/* Visits all that is in a folder, at any depth. The visitor may remove what it is given. */
Status object_store_each(const char *folder, UrlVisitor *visit, void *context, Error *error);

#endif
