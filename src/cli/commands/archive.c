/* pail archive and restore */
#include "admin/archive.h"
#include "cli/commands/commands.h"
#include "cli/option_values.h"
#include "cli/selection.h"
#include "cli/terminal.h"
#include "runtime/show.h"

static size_t count_ends(const Session *session)
{
    return (size_t)(session_has(session, OPTION_BEFORE)) + (session_has(session, OPTION_TO)) +
           (session_has(session, OPTION_OLDER_THAN));
}

static Status read_selection(Session *session, ArchiveSelection *selection, Error *error)
{
    TRY(selection_range(session, &selection->range, error));
    TRY(option_max_rate(&session->arguments, &selection->max_rate, error));
    TRY(session_open_table(session, error));
    selection->table = session->table;
    return selection_tenant(session, false, &selection->tenant, error);
}

static Status run_archive(Session *session, Error *error)
{
    ArchiveTableRequest request = {
        .into = session_option(session, OPTION_INTO),
        .older_than = session_option(session, OPTION_OLDER_THAN),
        .rewrites = session_has(session, OPTION_REWRITE),
    };
    ArchiveResult result;

    if (request.into == NULL || count_ends(session) != 1) {
        return MISUSE(error, "give --into, and one of --before T and --older-than TIME");
    }
    TRY(read_selection(session, &request.selection, error));
    TRY(admin_archive(&session->admin, &request, &result, error));
    terminal_clear_progress();
    printf("archived %s of %s into %s, verified\n", show_counted(result.moved.rows, "row").text,
           session->table->name, result.url);
    return STATUS_OK;
}

const Command archive_command = {
    .name = "archive",
    .synopsis = "TABLE --before T | --older-than TIME --into DIR|s3://BUCKET/PREFIX",
    .summary = "move old buckets to a directory or S3, where they can still be read",
    .description =
        "Writes old buckets to compressed JSON Lines files, reads those back, and only then\n"
        "deletes the rows from the database. Reads, writes and deletes of that time work as\n"
        "before, so every pail process must be able to reach the archive. If the command is\n"
        "killed, run it again.",
    .examples = "  pail archive events --before 2025 --into /srv/archive\n"
                "  pail archive events --older-than 90d --into s3://cold/pail",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = WITH(TENANT) | RANGE_OPTIONS | WITH(BEFORE) | WITH(OLDER_THAN) | WITH(INTO) |
               WITH(REWRITE) | WITH(MAX_RATE) | WITH(JOBS) | WITH(YES),
    .run = run_archive,
};

static Status run_restore(Session *session, Error *error)
{
    ArchiveSelection selection = {0};
    ArchiveResult result;

    if (count_ends(session) > 1) {
        return MISUSE(error, "give --to or --before, not both");
    }
    TRY(read_selection(session, &selection, error));
    TRY(admin_restore(&session->admin, &selection, &result, error));
    terminal_clear_progress();
    printf("restored %s of %s, verified\n", show_counted(result.moved.rows, "row").text,
           session->table->name);
    return STATUS_OK;
}

const Command restore_command = {
    .name = "restore",
    .synopsis = "TABLE [--tenant V] [--from T] [--to T]",
    .summary = "move archived rows back into the database",
    .description =
        "Copies archived rows back into buckets, verifies them, and then removes their files\n"
        "from the archive. It restores whole files, so it may bring back more than the range\n"
        "that you give. If the command is killed, run it again.",
    .examples = "  pail restore events --tenant acme --from 2024-03 --to 2024-05\n"
                "  pail restore events",
    .fewest_operands = 1,
    .most_operands = 1,
    .options =
        WITH(TENANT) | RANGE_OPTIONS | WITH(BEFORE) | WITH(MAX_RATE) | WITH(JOBS) | WITH(YES),
    .run = run_restore,
};
