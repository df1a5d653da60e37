#include "runtime/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

Status file_open_temporary(int *descriptor, Error *error)
{
    const char *setting = getenv("TMPDIR");
    const char *folder = setting != NULL && setting[0] != '\0' ? setting : "/var/tmp";
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/pail-XXXXXX", folder);
    *descriptor = mkostemp(path, O_CLOEXEC);
    if (*descriptor < 0) {
        return FAIL(error, "cannot make a temporary file in %s (TMPDIR chooses the place): %s",
                    folder, strerror(errno));
    }
    unlink(path);
    return STATUS_OK;
}

bool file_is_same(const char *left, const char *right)
{
    struct stat ours;
    struct stat theirs;

    return stat(left, &ours) == 0 && stat(right, &theirs) == 0 && S_ISREG(ours.st_mode) &&
           ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

Status file_write(int descriptor, Bytes bytes, Error *error)
{
    while (bytes.size > 0) {
        ssize_t written = write(descriptor, bytes.data, bytes.size);

        if (written < 0 && errno != EINTR) {
            return FAIL(error, "%s", strerror(errno));
        }
        bytes = bytes_after(bytes, (size_t)MAX_OF(written, 0));
    }
    return STATUS_OK;
}
