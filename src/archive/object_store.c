/*
 * Each call runs on a thread of its own, so that a slow disk or S3 store delays no other request.
 * The exception is listing a directory, which stays on the caller's thread because the visitor may
 * yield.
 */
#include "archive/object_store.h"

#include "archive/local_files.h"
#include "archive/s3.h"
#include "runtime/show.h"
#include "runtime/task.h"

#include <errno.h>
#include <unistd.h>

typedef struct Job {
    const char *url;
    Bytes content;
    uint64_t offset;
    size_t size;
    Buffer *out;
    Buffer *token; /* of a listing */
} Job;

static bool is_s3(const char *url)
{
    return strncmp(url, S3_SCHEME, strlen(S3_SCHEME)) == 0;
}

Status object_store_resolve(const char *typed, Arena *arena, const char **url, Error *error)
{
    Bytes trimmed = bytes_of_string(typed);

    while (trimmed.size > strlen("/") && trimmed.data[trimmed.size - 1] == '/') {
        trimmed.size--;
    }
    *url = arena_string(arena, trimmed);
    if (is_s3(*url) && s3_is_plain(*url)) {
        return STATUS_OK;
    }
    if (trimmed.size == 0 || strstr(typed, "://") != NULL ||
        strcmp(show_printable(trimmed, arena), *url) != 0) {
        return MISUSE(error, "an archive is a directory, or s3://BUCKET/PREFIX in letters, digits, "
                             "dots, dashes and underscores");
    }
    if (typed[0] != '/') {
        char *here = getcwd(NULL, 0);

        if (here == NULL) {
            return FAIL(error, "cannot tell the current directory: %s", strerror(errno));
        }
        *url = arena_printf(arena, "%s/%s", here, *url);
        free(here);
    }
    return STATUS_OK;
}

static Status run(TaskFunction *function, Job *job, const char *verb, Error *error)
{
    Task task = {0};

    task_start_on_thread(&task, function, job);
    TRY_IN(task_await(&task, error), error, "cannot %s %s", verb, job->url);
    return STATUS_OK;
}

static Status put(void *argument, Error *error)
{
    const Job *job = argument;

    return (is_s3(job->url) ? s3_put : local_files_put)(job->url, job->content, error);
}

Status object_store_put(const char *url, Bytes content, Error *error)
{
    return run(put, &(Job){url, content}, "write", error);
}

static Status get(void *argument, Error *error)
{
    const Job *job = argument;

    return (is_s3(job->url) ? s3_get : local_files_get)(job->url, job->offset, job->size, job->out,
                                                        error);
}

Status object_store_get(const char *url, uint64_t offset, size_t size, Buffer *out, Error *error)
{
    return run(get, &(Job){url, .offset = offset, .size = size, .out = out}, "read", error);
}

static Status remove_one(void *argument, Error *error)
{
    const Job *job = argument;

    return (is_s3(job->url) ? s3_remove : local_files_remove)(job->url, error);
}

Status object_store_remove(const char *url, Error *error)
{
    return run(remove_one, &(Job){url}, "remove", error);
}

static Status list(void *argument, Error *error)
{
    Job *job = argument;

    return s3_list(job->url, job->token, job->out, error);
}

Status object_store_each(const char *folder, UrlVisitor *visit, void *context, Error *error)
{
    ScopedBuffer page = {0};
    ScopedBuffer token = {0};

    if (!is_s3(folder)) {
        return local_files_each(folder, visit, context, error);
    }
    do {
        page.size = 0;
        TRY(run(list, &(Job){folder, .out = &page, .token = &token}, "list", error));
        for (size_t next = 0; next < page.size;) {
            const char *url = (const char *)page.data + next;

            TRY(visit(context, url, error));
            next += strlen(url) + 1;
        }
    } while (token.size > 0);
    return STATUS_OK;
}
