/* pail erase */
#include "cli/command.h"
#include "cli/commands/receipt.h"
#include "cli/move_options.h"
#include "cli/selection.h"
#include "cli/terminal.h"
#include "retention/erasure.h"
#include "rows/read/stream.h"
#include "runtime/file.h"
#include "runtime/show.h"

#include <stdio.h>

static void print_copies(StoredCopies copies)
{
    for (size_t i = 0; i < copies.count; i++) {
        const StoredCopy *copy = &copies.items[i];

        printf("  %s %s", copy_place_names[copy->place], copy->name);
        if (copy->place != FOUND_IN_ORPHAN) {
            printf(": %s", show_count(copy->count).text);
        }
        putchar('\n');
    }
}

static Status check(Session *session, const Receipt *receipt, Error *error)
{
    StoredCopies left;

    TRY(stored_copies_find(session->table, receipt->selection, DEPTH_FULL, &session->arena, &left,
                           error));
    puts(left.count == 0
             ? "nothing is left in buckets, kept sources, the origin, references or archives"
             : "still stored:");
    print_copies(left);
    TRY(receipt_write_left(receipt, left, error));
    return left.count == 0 ? STATUS_OK
                           : FAIL(error, "those rows are not all gone: pail erase removes them");
}

static Status erase(Session *session, const Receipt *receipt, Shown rows, Error *error)
{
    const Read *selection = receipt->selection;
    MoveRunner runner = {0};
    StoredCopies removed;

    /* Even with no rows it goes on: an erase that was killed may have left entries and objects. */
    TRY(moving_runner(session, &runner, error));
    process_leave(&session->process);
    TRY(terminal_confirm(
        &session->arguments,
        arena_printf(&session->arena, "erase %s from %s", rows.text, session->table->name), error));
    TRY(session_begin_audit(session, error));
    TRY(erasure_survey(session->table, selection, &session->arena, &removed, error));
    TRY(receipt_write_removed(receipt, removed, false, error));
    TRY(erasure_run(&runner, selection, removed, &session->arena, error));

    terminal_clear_progress();
    printf("erased %s from %s\n", rows.text, session->table->name);
    print_copies(removed);
    return receipt_write_removed(receipt, removed, true, error);
}

static Status run_erase(Session *session, Error *error)
{
    const char *path = session_option(session, OPTION_RECEIPT);
    Read selection;
    uint64_t count;

    if (path != NULL && file_is_same(path, session_database(session))) {
        return MISUSE(error, "--receipt would overwrite the database");
    }
    TRY(session_open_table(session, error));
    TRY(selection_read(session, true, session_option(session, OPTION_REF), &selection, error));

    Receipt receipt = {session, &selection, selection_warn_if_unknown(session, selection.tenant)};

    TRY(receipt_check_file(&receipt, error));
    if (session_option(session, OPTION_CHECK) != NULL) {
        return check(session, &receipt, error);
    }

    terminal_show_progress(&(Progress){.activity = "counting"});
    TRY(table_count(session->table, &selection, &count, error));
    terminal_clear_progress();
    if (session_option(session, OPTION_DRY_RUN) == NULL) {
        return erase(session, &receipt, show_counted(count, "row"), error);
    }
    TRY(erasure_refuse_if_held(session->table, &selection, &session->arena, error));
    printf("would erase %s from %s\n", show_counted(count, "row").text, session->table->name);
    return STATUS_OK;
}

const Command erase_command = {
    .name = "erase",
    .synopsis = "TABLE --tenant V [--from T] [--to T] [--ref REFERENCE] [--dry-run | --check]",
    .summary = "delete a tenant, a range of its time, or one reference",
    .description =
        "Deletes rows, from archives too, and their reference entries. It counts them and asks "
        "first,\n"
        "and then lists what it removed from where. After a kill, run it again. --check proves\n"
        "later that nothing is left. --receipt never replaces a finished receipt, or any other "
        "file.",
    .examples = "  pail erase events --tenant acme --to 2025 --dry-run\n"
                "  pail erase events --tenant acme --ref req-20871 --receipt req-20871.json\n"
                "  pail erase events --tenant acme --ref req-20871 --check",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = WITH(TENANT) | RANGE_OPTIONS | WITH(REF) | WITH(DRY_RUN) | WITH(CHECK) |
               WITH(RECEIPT) | WITH(YES),
    .run = run_erase,
};
