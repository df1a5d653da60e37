/* pail work */
#include "cli/command.h"
#include "cli/move_options.h"
#include "move/run/move_scheduler.h"

static Status run_work(Session *session, Error *error)
{
    MoveSchedulerSettings settings = {
        .forever = session_option(session, OPTION_FOREVER) != NULL,
        .report = moving_report,
    };

    TRY(session_open_table_if_named(session, error));
    TRY(moving_settings(session, &settings.worker, error));
    settings.table_id = session->table != NULL ? session->table->definition.id : NULL;
    return move_scheduler_run(&session->process, settings, error);
}

const Command work_command = {
    .name = "work",
    .synopsis = "[TABLE] [--forever]",
    .summary = "work on the open moves",
    .description =
        "Runs the moves that were detached or whose process died, and reclaims sources whose keep\n"
        "time is over. Any number of workers, on any machines, share a move between them. It\n"
        "returns when nothing is left to do.",
    .examples = "  pail work\n"
                "  pail work app.events --db cql://127.0.0.1 --jobs 8 --forever",
    .most_operands = 1,
    .options = WITH(JOBS) | WITH(FOREVER) | WITH(YES),
    .run = run_work,
};
