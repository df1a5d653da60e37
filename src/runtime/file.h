/* Temporary files, and writing to a file descriptor. These calls block the thread. */
#ifndef PAIL_RUNTIME_FILE_H
#define PAIL_RUNTIME_FILE_H

#include "runtime/buffer.h"

/* Opens an unlinked file in TMPDIR, or else in /var/tmp, which unlike /tmp is seldom in memory. */
Status file_open_temporary(int *descriptor, Error *error);

/* True if both paths lead to one plain file. */
bool file_is_same(const char *left, const char *right);

/* Writes all of the bytes. After a failure, errno still says why. */
Status file_write(int descriptor, Bytes bytes, Error *error);

#endif
