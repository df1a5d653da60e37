/* An object store's calls, for the S3 store that the AWS variables name. They block the thread. */
#ifndef PAIL_ARCHIVE_S3_H
#define PAIL_ARCHIVE_S3_H

#include "archive/backend.h"

#define S3_SCHEME "s3://"

/* Only such URLs are used, so none needs escaping, in a request or in a listing. */
bool s3_is_plain(const char *url);

Status s3_put(const char *url, Bytes content, Error *error);
Status s3_get(const char *url, uint64_t offset, size_t size, Buffer *out, Error *error);
Status s3_remove(const char *url, Error *error);

/*
 * The next page of a folder's listing: URLs, each with a zero byte. `token` says where to go on. It
 * is empty before the first page, and after the last.
 */
Status s3_list(const char *folder, Buffer *token, Buffer *urls, Error *error);

#endif
