#include "archive/local_files.h"

#include "runtime/file.h"
#include "runtime/random.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILE_MODE = 0666, FOLDER_MODE = 0777 };

static Status system_failure(Error *error)
{
    return FAIL(error, "%s", strerror(errno));
}

static const char *parent_of(const char *path, Arena *arena)
{
    return dirname(arena_string(arena, bytes_of_string(path)));
}

/* A new, renamed or removed file survives a power cut only once its folder has been synced. */
static Status sync_parent(const char *path, Arena *arena, Error *error)
{
    int descriptor = open(parent_of(path, arena), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (descriptor < 0) {
        return system_failure(error);
    }

    Status status = fsync(descriptor) == 0 ? STATUS_OK : system_failure(error);

    close(descriptor);
    return status;
}

static Status make_folder(const char *path, Arena *arena, Error *error)
{
    if (access(path, F_OK) == 0) {
        return STATUS_OK;
    }
    TRY(make_folder(parent_of(path, arena), arena, error));
    if (mkdir(path, FOLDER_MODE) != 0 && errno != EEXIST) {
        return system_failure(error);
    }
    return sync_parent(path, arena, error);
}

Status local_files_put(const char *path, Bytes content, Error *error)
{
    ScopedArena arena = {.is_small = true};
    const char *partial =
        arena_printf(&arena, "%s.%08" PRIx32 ".partial", path, (uint32_t)random_positive());

    TRY(make_folder(parent_of(path, &arena), &arena, error));

    int descriptor = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);

    if (descriptor < 0) {
        return system_failure(error);
    }

    Status status = file_write(descriptor, content, error);

    if (status == STATUS_OK && (fsync(descriptor) != 0 || rename(partial, path) != 0)) {
        status = system_failure(error);
    }
    close(descriptor);
    if (status != STATUS_OK) {
        unlink(partial);
        return status;
    }
    return sync_parent(path, &arena, error);
}

static Status read_range(int descriptor, uint64_t offset, size_t size, Buffer *out, Error *error)
{
    size = size > 0 ? size : (size_t)MIN_OF(lseek(descriptor, 0, SEEK_END), BACKEND_LARGEST_READ);
    while (size > 0 && size <= BACKEND_LARGEST_READ) {
        ssize_t count = pread(descriptor, buffer_reserve(out, size), size, (off_t)offset);

        if (count <= 0) {
            return count == 0 ? FAIL(error, "it has been cut short") : system_failure(error);
        }
        out->size += (size_t)count;
        offset += (size_t)count;
        size -= (size_t)count;
    }
    return size == 0 ? STATUS_OK : FAIL(error, "it is too large to read at once");
}

Status local_files_get(const char *path, uint64_t offset, size_t size, Buffer *out, Error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);

    if (descriptor < 0) {
        return errno == ENOENT ? FAIL(error, "it is missing") : system_failure(error);
    }

    Status status = read_range(descriptor, offset, size, out, error);

    close(descriptor);
    return status;
}

Status local_files_remove(const char *path, Error *error)
{
    if (unlink(path) != 0) {
        return errno == ENOENT ? STATUS_OK : system_failure(error);
    }

    ScopedArena arena = {.is_small = true};

    return sync_parent(path, &arena, error);
}

static Status listing_failure(const char *path, Error *error)
{
    return FAIL(error, "cannot list %s: %s", path, strerror(errno));
}

static Status visit_entry(const char *path, UrlVisitor *visit, void *context, Error *error)
{
    struct stat facts;

    if (lstat(path, &facts) != 0) {
        return errno == ENOENT ? STATUS_OK : listing_failure(path, error);
    }
    return S_ISDIR(facts.st_mode) ? local_files_each(path, visit, context, error)
                                  : visit(context, path, error);
}

Status local_files_each(const char *folder, UrlVisitor *visit, void *context, Error *error)
{
    DIR *entries = opendir(folder);
    ScopedArena arena = {.is_small = true};
    Status status = STATUS_OK;

    if (entries == NULL) {
        return errno == ENOENT ? STATUS_OK : listing_failure(folder, error);
    }
    while (status == STATUS_OK) {
        errno = 0;
        const struct dirent *entry = readdir(entries);

        if (entry == NULL) {
            status = errno == 0 ? STATUS_OK : listing_failure(folder, error);
            break;
        }
        arena_rewind(&arena);
        if (entry->d_name[0] != '.') {
            const char *path = arena_printf(&arena, "%s/%s", folder, entry->d_name);

            status = visit_entry(path, visit, context, error);
        }
    }
    closedir(entries);
    return status;
}
