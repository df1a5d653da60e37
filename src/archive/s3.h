/*
 * Keeps an archive's objects in the S3 store that the AWS_* environment variables name. These calls
 * block the thread. object_store.h has their contracts.
 */
#ifndef PAIL_ARCHIVE_S3_H
#define PAIL_ARCHIVE_S3_H

#include "archive/backend.h"

#define S3_SCHEME "s3://"

/* Whether the URL has only characters that need no escaping. pail uses no other URLs. */
bool s3_is_plain(const char *url);

Status s3_put(const char *url, Bytes content, Error *error);
Status s3_get(const char *url, uint64_t offset, size_t size, Buffer *out, Error *error);
Status s3_remove(const char *url, Error *error);

/*
 * Appends the next page of a folder's listing to `urls`, with a zero byte after each URL. `token`
 * carries the position from call to call. It is empty before the first page, and after the last.
 */
Status s3_list(const char *folder, Buffer *token, Buffer *urls, Error *error);

#endif
