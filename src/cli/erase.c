/* pail erase */
#include "table/erase.h"
#include "cli/command.h"
#include "cli/quantity.h"
#include "cli/selection.h"
#include "cli/terminal.h"
#include "table/stream.h"

static Status run_erase(Session *session, Error *error)
{
    Read selection;
    uint64_t count;

    TRY(session_open_table(session, error));
    TRY(selection_read(session, true, session_option(session, OPTION_REF), &selection, error));
    terminal_show_progress(&(Progress){.activity = "counting"});
    TRY(table_count(session->table, &selection, &count, error));
    terminal_clear_progress();

    Shown rows = show_counted(count, "row");
    if (session_option(session, OPTION_DRY_RUN) != NULL) {
        printf("would erase %s from %s\n", rows.text, session->table->name);
        return STATUS_OK;
    }

    /* Even with no rows it goes on: an erase that was killed may have left reference entries. */
    node_leave(&session->node);
    TRY(terminal_confirm(
        &session->arguments,
        arena_printf(&session->arena, "erase %s from %s", rows.text, session->table->name), error));
    TRY(session_begin_act(session, error));
    TRY(table_erase_and_check(session->table, &selection, error));
    printf("erased %s from %s\n", rows.text, session->table->name);
    return STATUS_OK;
}

const Command erase_command = {
    .name = "erase",
    .synopsis = "TABLE --tenant V [--from T] [--to T] [--ref REFERENCE] [--dry-run]",
    .summary = "delete a tenant, a range of its time, or one reference",
    .description = "Deletes rows and their reference entries. It counts them and asks first, and\n"
                   "afterwards checks that none is left. After a kill, run it again.",
    .examples = "  pail erase events --tenant acme --to 2025 --dry-run\n"
                "  pail erase events --tenant acme --ref req-20871\n"
                "  pail erase events --tenant acme --yes",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = WITH(TENANT) | RANGE_OPTIONS | WITH(REF) | WITH(DRY_RUN) | WITH(YES),
    .run = run_erase,
};
