#include "store/sqlite/disk_reserve.h"

#include "store/sqlite/plain_table.h"
#include "store/sqlite/tables.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Enough for the log of a small delete, and of the records that go with it. */
    SMALLEST_RESERVE = 2 * MIB,
    /* The log cannot be emptied until the file has grown by its new pages, up to about this. */
    LARGEST_BACKLOG = 32 * MIB,
    MOST_TRIES = 3, /* another process may take the room first */
    FIRST_STEP_ROWS = 4096,
};

/* A small database keeps a small reserve, and pages that are free need no new room. */
static Status measure_need(Database *database, size_t bytes, int64_t *need, Error *error)
{
    static const char sql[] = "SELECT page_count * page_size, freelist_count * page_size FROM"
                              " pragma_page_count, pragma_freelist_count, pragma_page_size";
    sqlite3_stmt *statement;
    bool has_row;

    TRY(database_prepare(database, sql, "", &statement, error));
    TRY(database_step(database, statement, &has_row, error));
    int64_t size = sqlite3_column_int64(statement, 0) + 2 * (int64_t)bytes;
    int64_t backlog = MIN_OF(size, LARGEST_BACKLOG) - sqlite3_column_int64(statement, 1);

    sqlite3_reset(statement);
    *need = SMALLEST_RESERVE + MAX_OF(backlog, 0) / MIB * MIB;
    return STATUS_OK;
}

/* Returns an errno, or 0. A failed allocation may have filled the disk, so it is undone. */
static int resize(int file, int64_t size)
{
    struct stat before;

    if (fstat(file, &before) != 0) {
        return errno;
    }

    int failure = size > before.st_size ? posix_fallocate(file, 0, size) : 0;

    if ((failure != 0 || size < before.st_size) &&
        ftruncate(file, MIN_OF(size, before.st_size)) != 0) {
        return errno;
    }
    return failure;
}

/* Only a full disk stops the write. Other failures, such as another user's file, are ignored. */
Status reserve_fill(Database *database, size_t bytes, Error *error)
{
    int64_t need;

    if (database->reserve_path == NULL) {
        return STATUS_OK;
    }
    TRY(measure_need(database, bytes, &need, error));

    int file =
        open(database->reserve_path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, DEFFILEMODE);
    int failure = file < 0 ? errno : resize(file, need);

    if (file >= 0) {
        close(file);
    }
    return failure == ENOSPC || failure == EDQUOT ? database_fail_as_full(database, error)
                                                  : STATUS_OK;
}

void reserve_release(Database *database)
{
    if (database->reserve_path != NULL) {
        unlink(database->reserve_path);
    }
}

bool reserve_make_room(Database *database, Status status, bool may_release, int *tries)
{
    if (status == STATUS_OK || !database->is_full || ++*tries == MOST_TRIES) {
        return false;
    }
    if (may_release) {
        reserve_release(database);
    }
    sqlite3_wal_checkpoint_v2(database->handle, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    return true;
}

static Status remove_some(Database *database, const Slice *slice, int64_t timestamp, int *count,
                          Error *error)
{
    static const char of_slice[] = "DELETE FROM \"%w\" WHERE key IN (SELECT key FROM \"%w\" WHERE"
                                   " key >= ?1 AND key < ?2 AND written(record) <= ?3 LIMIT ?4)";
    static const char of_all[] =
        "DELETE FROM \"%w\" WHERE key IN (SELECT key FROM \"%w\" LIMIT ?4)";
    const Schema *relation = slice->relation;
    sqlite3_stmt *statement;

    TRY(plain_follow(database, relation, relation_table(database, relation), error));
    TRY(database_prepare(database, slice->partition != NULL ? of_slice : of_all,
                         relation_table(database, relation), &statement, error));
    if (slice->partition != NULL) {
        relation_bind_slice(database, statement, slice);
        sqlite3_bind_int64(statement, 3, timestamp);
    }
    sqlite3_bind_int(statement, 4, *count);
    TRY(database_finish(database, statement, error));
    *count = sqlite3_changes(database->handle);
    return STATUS_OK;
}

Status reserve_remove_in_steps(Database *database, const Slice *slice, int64_t timestamp,
                               Error *error)
{
    for (int step = FIRST_STEP_ROWS, tries = 0;;) {
        int count = step;

        TRY(database_begin(database, error));
        Status status =
            database_end(database, remove_some(database, slice, timestamp, &count, error), error);

        if (status == STATUS_OK && count < step) {
            return STATUS_OK;
        }
        if (status == STATUS_OK) {
            tries = 0;
        } else if (!reserve_make_room(database, status, true, &tries)) {
            if (!database->is_full || step == 1) {
                return status;
            }
            step /= 2;
            tries = 0;
        }
    }
}
