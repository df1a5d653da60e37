/* An object store's calls, for a directory. They block the thread. */
#ifndef PAIL_ARCHIVE_LOCAL_FILES_H
#define PAIL_ARCHIVE_LOCAL_FILES_H

#include "archive/backend.h"

Status disk_put(const char *path, Bytes content, Error *error);
Status disk_get(const char *path, uint64_t offset, size_t size, Buffer *out, Error *error);
Status disk_remove(const char *path, Error *error);
Status disk_each(const char *folder, UrlVisitor *visit, void *context, Error *error);

#endif
