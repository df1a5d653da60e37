#include "admin/erase.h"

#include "retention/erasure.h"
#include "rows/read/stream.h"
#include "runtime/show.h"

Status admin_erase(Admin *admin, const EraseRequest *request, EraseResult *result, Error *error)
{
    Table *table = request->table;
    const Read *selection = &request->selection;
    MoveRunner runner = {table, admin->worker};

    *result = (EraseResult){admin_warn_if_unknown(admin, table, selection->tenant)};
    admin_show_progress(admin, (Progress){.activity = "counting"});
    TRY(table_count(table, selection, &result->row_count, error));
    if (request->is_dry_run) {
        return erasure_refuse_if_held(table, selection, admin->arena, error);
    }

    /* It goes on even with no rows: an erase that was killed may have left entries and objects. */
    const char *action = arena_printf(admin->arena, "erase %s from %s",
                                      show_counted(result->row_count, "row").text, table->name);

    TRY(admin_confirm(admin, QUESTION_REQUESTED_LOSS, action, error));
    TRY(admin_begin_audit(admin, error));
    TRY(erasure_survey(table, selection, admin->arena, &result->copies, error));
    if (request->before_removing != NULL) {
        TRY(request->before_removing(request->context, result, error));
    }
    return erasure_run(&runner, selection, result->copies, admin->arena, error);
}

Status admin_check_erased(Admin *admin, const EraseRequest *request, EraseResult *result,
                          Error *error)
{
    *result =
        (EraseResult){admin_warn_if_unknown(admin, request->table, request->selection.tenant)};
    return stored_copies_find(request->table, &request->selection, DEPTH_FULL, admin->arena,
                              &result->copies, error);
}
