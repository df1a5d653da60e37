/*
 * Keeps an archive's objects as files in a local directory. These calls block the thread.
 * object_store.h has their contracts.
 */
#ifndef PAIL_ARCHIVE_LOCAL_FILES_H
#define PAIL_ARCHIVE_LOCAL_FILES_H

#include "archive/backend.h"

Status local_files_put(const char *path, Bytes content, Error *error);
Status local_files_get(const char *path, uint64_t offset, size_t size, Buffer *out, Error *error);
Status local_files_remove(const char *path, Error *error);
Status local_files_each(const char *folder, UrlVisitor *visit, void *context, Error *error);

#endif
