#include "bulk/export/output.h"

#include "runtime/fault.h"
#include "runtime/file.h"
#include "runtime/random.h"
#include "runtime/task.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { PASS_SIZE = 1 * MIB, GZIP_WINDOW_BITS = 15 + 16, DEFLATE_MEMORY_LEVEL = 8 };

struct Output {
    Arena arena;
    const char *path;
    const char *partial_path;
    int descriptor;
    Buffer filling;
    Task writing;
    /* The fields below belong to the writing thread. */
    Buffer written;
    bool is_last;
    bool compresses;
    z_stream deflater;
    EVP_MD_CTX *digest;
    uint64_t size;
    bool lost_reader;
};

static const char *partial_name(Output *output, const char *path)
{
    return arena_printf(&output->arena, "%s.partial-%08x", path, (uint32_t)random_positive());
}

static Status create_file(const char *path, const char *shown_path, int *descriptor, Error *error)
{
    *descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (*descriptor < 0) {
        return FAIL(error, "cannot write %s: %s", shown_path, strerror(errno));
    }
    return STATUS_OK;
}

static Status start_file(Output *output, Error *error)
{
    const char *suffix = strrchr(output->path, '.');
    const char *partial_path = partial_name(output, output->path);
    struct stat existing;

    if (lstat(output->path, &existing) == 0 && !S_ISREG(existing.st_mode)) {
        return FAIL(error, "%s is not a plain file: leave --output out, and redirect",
                    output->path);
    }
    TRY(create_file(partial_path, output->path, &output->descriptor, error));
    output->partial_path = partial_path;
    output->digest = memory_check(EVP_MD_CTX_new());
    EVP_DigestInit(output->digest, EVP_sha256());

    output->compresses = suffix != NULL && strcmp(suffix, ".gz") == 0;
    if (output->compresses &&
        deflateInit2(&output->deflater, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                     DEFLATE_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
        memory_exhausted();
    }
    return STATUS_OK;
}

Status output_open(const char *path, Output **output, Error *error)
{
    Output *opened = memory_new(1, sizeof *opened);

    opened->path = path;
    opened->descriptor = STDOUT_FILENO;
    if (path != NULL && start_file(opened, error) != STATUS_OK) {
        output_close(opened);
        return STATUS_FAILED;
    }
    *output = opened;
    return STATUS_OK;
}

void output_close(Output *output)
{
    Error unused;

    if (output == NULL) {
        return;
    }
    status_ignore(task_await(&output->writing, &unused)); /* only after another failure */
    if (output->partial_path != NULL) {
        close(output->descriptor);
        unlink(output->partial_path);
    }
    if (output->compresses) {
        deflateEnd(&output->deflater);
    }
    EVP_MD_CTX_free(output->digest);
    buffer_destroy(&output->filling);
    buffer_destroy(&output->written);
    arena_destroy(&output->arena);
    free(output);
}

Buffer *output_buffer(Output *output)
{
    return &output->filling;
}

bool output_lost_reader(const Output *output)
{
    return output->lost_reader;
}

static Status write_stored(Output *output, Bytes bytes, Error *error)
{
    if (output->digest != NULL) {
        EVP_DigestUpdate(output->digest, bytes.data, bytes.size);
    }
    output->size += bytes.size;
    if (file_write(output->descriptor, bytes, error) != STATUS_OK) {
        output->lost_reader = errno == EPIPE;
        error_add_context(error, "cannot write %s", output->path ? output->path : "the output");
        return STATUS_FAILED;
    }
    return STATUS_OK;
}

static Status write_chunk(void *argument, Error *error)
{
    Output *output = argument;
    z_stream *deflater = &output->deflater;
    uint8_t compressed[64 * KIB];

    if (!output->compresses) {
        return write_stored(output, buffer_bytes(&output->written), error);
    }
    deflater->next_in = output->written.data;
    deflater->avail_in = (uInt)output->written.size;
    do {
        deflater->next_out = compressed;
        deflater->avail_out = sizeof compressed;
        deflate(deflater, output->is_last ? Z_FINISH : Z_NO_FLUSH);
        TRY(write_stored(output, bytes_of(compressed, sizeof compressed - deflater->avail_out),
                         error));
    } while (deflater->avail_out == 0);
    return STATUS_OK;
}

static Status hand_on(Output *output, bool is_last, Error *error)
{
    TRY(task_await(&output->writing, error));
    Buffer emptied = {.data = output->written.data, .capacity = output->written.capacity};

    output->written = output->filling;
    output->filling = emptied;
    output->is_last = is_last;
    task_start_on_thread(&output->writing, write_chunk, output);
    return STATUS_OK;
}

Status output_pass(Output *output, Error *error)
{
    return output->filling.size >= PASS_SIZE ? hand_on(output, false, error) : STATUS_OK;
}

static Status write_manifest(Output *output, json_t *manifest, const char *path, Error *error)
{
    uint8_t digest[EVP_MAX_MD_SIZE];
    unsigned digest_size;
    Buffer hex = {0};
    int descriptor;

    EVP_DigestFinal(output->digest, digest, &digest_size);
    buffer_add_hex(&hex, bytes_of(digest, digest_size));
    json_object_set_new(manifest, "bytes", json_integer((json_int_t)output->size));
    json_object_set_new(manifest, "sha256",
                        json_string(buffer_finish_string(&hex, &output->arena)));

    TRY(create_file(path, path, &descriptor, error));
    bool written = json_dumpfd(manifest, descriptor, JSON_INDENT(2)) == 0 &&
                   write(descriptor, "\n", 1) == 1 && fsync(descriptor) == 0;
    Status status = written ? STATUS_OK : FAIL(error, "cannot write %s: %s", path, strerror(errno));

    close(descriptor);
    return status;
}

/* The old manifest is removed first, so that no manifest ever describes the wrong file. */
static Status publish(Output *output, const char *manifest_path, const char *partial_manifest,
                      Error *error)
{
    FAULT_POINT("output.before_rename", error);
    if (fsync(output->descriptor) != 0 || (unlink(manifest_path) != 0 && errno != ENOENT) ||
        rename(output->partial_path, output->path) != 0 ||
        rename(partial_manifest, manifest_path) != 0) {
        return FAIL(error, "cannot write %s: %s", output->path, strerror(errno));
    }

    char *path = arena_string(&output->arena, bytes_of_string(output->path));
    int folder = open(dirname(path), O_RDONLY | O_CLOEXEC);

    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    return STATUS_OK;
}

Status output_finish(Output *output, json_t *manifest, Error *error)
{
    TRY(hand_on(output, true, error));
    TRY(task_await(&output->writing, error));
    if (output->path == NULL) {
        return STATUS_OK;
    }

    const char *manifest_path = arena_printf(&output->arena, "%s.manifest.json", output->path);
    const char *partial_manifest = partial_name(output, manifest_path);
    Status status = write_manifest(output, manifest, partial_manifest, error);

    if (status == STATUS_OK) {
        status = publish(output, manifest_path, partial_manifest, error);
    }
    unlink(partial_manifest);
    return status;
}
