/* pail archive and restore */
#include "cli/command.h"
#include "cli/move_options.h"
#include "cli/option_values.h"
#include "cli/selection.h"
#include "cli/terminal.h"
#include "retention/archiving.h"
#include "rows/archived/archive_records.h"
#include "runtime/show.h"
#include "table/router.h"

#include <stdio.h>

static size_t count_ends(const Session *session)
{
    return (size_t)(session_option(session, OPTION_BEFORE) != NULL) +
           (session_option(session, OPTION_TO) != NULL) +
           (session_option(session, OPTION_OLDER_THAN) != NULL);
}

static Status read_selection(Session *session, ArchiveRequest *request, Error *error)
{
    const char *older_than = session_option(session, OPTION_OLDER_THAN);
    Millis age = 0;
    Width width;

    request->span = SPAN_ALL;
    if (older_than != NULL && !quantity_parse_age(older_than, &age)) {
        return MISUSE(error, "--older-than takes days or hours, such as 90d");
    }
    TRY(selection_span(session, &request->span, error));
    TRY(session_open_table(session, error));
    if (age > 0) {
        TRY(route_default_width(session->table, &width, error));
        request->span.to = bucket_span(MAX_OF(width, WIDTH_DAY), clock_wall_millis() - age).from;
    }
    TRY(selection_tenant(session, false, &request->tenant, error));
    selection_warn_if_unknown(session, request->tenant);
    return STATUS_OK;
}

static Status warn_of_unbucketed(Session *session, const ArchiveRequest *request, Error *error)
{
    Route route;

    TRY(route_look_up(session->table, request->tenant, &session->arena, &route, error));
    if (route.layout.segments->location == LOCATION_PLAIN) {
        return FAIL(error, "%s has been released, so it has no buckets to archive",
                    session->table->name);
    }
    if (layout_find(layout_at_location(route.layout, LOCATION_ORIGIN, &session->arena),
                    request->span, false) != NULL) {
        terminal_tell(
            "what is still in the origin stays there: pail migrate moves it into buckets");
    }
    return STATUS_OK;
}

static Status run_archive(Session *session, Error *error)
{
    const char *typed = session_option(session, OPTION_INTO);
    ArchiveRequest request = {MOVE_ARCHIVE,
                              .rewrites = session_option(session, OPTION_REWRITE) != NULL};
    MoveRunner runner = {0};
    const char *url;

    if (typed == NULL || count_ends(session) != 1) {
        return MISUSE(error, "give --into, and one of --before T and --older-than TIME");
    }
    TRY(object_store_resolve(typed, &session->arena, &url, error));
    TRY(read_selection(session, &request, error));
    TRY(moving_runner(session, &runner, error));
    TRY(line_check_schema(session->table->schema, error));
    TRY(warn_of_unbucketed(session, &request, error));

    TRY(session_begin_audit(session, error));
    TRY(archive_folders_add(session->table, url, &request.folder_id, error));
    TRY_IN(archiving_run(&runner, &request, error), error,
           "not all is archived (archiving loses no row, and running it again goes on)");
    terminal_clear_progress();
    printf("archived %s of %s into %s, verified\n", show_counted(runner.moved.rows, "row").text,
           session->table->name, url);
    return STATUS_OK;
}

const Command archive_command = {
    .name = "archive",
    .synopsis = "TABLE --before T | --older-than TIME --into DIR|s3://BUCKET/PREFIX",
    .summary = "move old buckets to a directory or S3, where they can still be read",
    .description =
        "Moves buckets into compressed JSON Lines, reads those back, and only then deletes the "
        "hot\n"
        "rows. Reads, writes and deletes go on as before, so every pail must be able to reach the\n"
        "archive. After a kill, run it again.",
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
    ArchiveRequest request = {MOVE_RESTORE};
    MoveRunner runner = {0};

    if (count_ends(session) > 1) {
        return MISUSE(error, "give --to or --before, not both");
    }
    TRY(read_selection(session, &request, error));
    TRY(moving_runner(session, &runner, error));
    TRY(session_begin_audit(session, error));
    TRY_IN(archiving_run(&runner, &request, error), error,
           "not all is restored (running this again goes on)");
    terminal_clear_progress();
    printf("restored %s of %s, verified\n", show_counted(runner.moved.rows, "row").text,
           session->table->name);
    return STATUS_OK;
}

const Command restore_command = {
    .name = "restore",
    .synopsis = "TABLE [--tenant V] [--from T] [--to T]",
    .summary = "bring archived time back into buckets",
    .description =
        "Moves archived time back, by whole objects and verified, and then removes those objects.",
    .examples = "  pail restore events --tenant acme --from 2024-03 --to 2024-05\n"
                "  pail restore events",
    .fewest_operands = 1,
    .most_operands = 1,
    .options =
        WITH(TENANT) | RANGE_OPTIONS | WITH(BEFORE) | WITH(MAX_RATE) | WITH(JOBS) | WITH(YES),
    .run = run_restore,
};
