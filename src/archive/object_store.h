/*
 * Stores and fetches an archive's objects, in a local directory or an S3-compatible store. An
 * object is named by a URL: an absolute path, or s3://BUCKET/KEY. Error messages include the URL.
 * All calls may yield.
 */
#ifndef PAIL_ARCHIVE_OBJECT_STORE_H
#define PAIL_ARCHIVE_OBJECT_STORE_H

#include "archive/backend.h"

/* Turns what a user types into a folder's URL, without a slash at its end. Does not yield. */
Status object_store_resolve(const char *typed, Arena *arena, const char **url, Error *error);

/* The object appears whole or not at all, and is durable once this returns. */
Status object_store_put(const char *url, Bytes content, Error *error);

/* Appends exactly `size` bytes from `offset` on. A size of 0 reads the whole of a small object. */
Status object_store_get(const char *url, uint64_t offset, size_t size, Buffer *out, Error *error);

/* Succeeds if the object is already missing. */
Status object_store_remove(const char *url, Error *error);

/* Visits every object in a folder, at any depth. The visitor may remove the object. */
Status object_store_each(const char *folder, UrlVisitor *visit, void *context, Error *error);

#endif
