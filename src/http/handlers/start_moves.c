/* Routes that start moves. They answer once the moves are recorded, and workers carry them out. */
#include "admin/migrate.h"
#include "admin/widths.h"
#include "http/access.h"
#include "http/handlers/handlers.h"

static Status answer_with(Call *call, const Move *move, Error *error)
{
    moves_begin_answer(call);
    call_set_warning(call);
    return move->id == 0 ? STATUS_OK : moves_add_move(call, move, error);
}

Status start_moves_width(Call *call, Error *error)
{
    const Parameters *parameters = &call->parameters;
    WidthRequest request = {call->table, .width = parameter_text(parameters, "width")};
    Move move;

    TRY(access_tenant(call, true, &request.tenant, error));
    TRY(moves_read_range(call, &request.range, error));
    TRY(parameter_count(parameters, "shards", 1, MAX_SHARDS, &request.shards, error));
    TRY(parameter_flag(parameters, "unpin", &request.unpins, error));
    TRY(moves_read_options(call, &request.options, error));
    TRY(admin_set_width(&call->admin, &request, &move, error));
    return answer_with(call, &move, error);
}

Status start_moves_split(Call *call, Error *error)
{
    const Parameters *parameters = &call->parameters;
    SplitRequest request = {call->table, .bucket = parameter_text(parameters, "bucket"),
                            .part = UINT64_MAX};
    Move move;

    TRY(access_tenant(call, true, &request.tenant, error));
    TRY(parameter_count(parameters, "part", 0, INT64_MAX, &request.part, error));
    TRY(parameter_count(parameters, "shards", 2, MAX_SHARDS, &request.shards, error));
    request.strategy = request.shards > 0 ? SPLIT_BY_HASH : SPLIT_BY_TIME;
    TRY(parameter_choice(parameters, "strategy", split_strategy_names, &request.strategy, error));
    TRY(moves_read_options(call, &request.options, error));
    TRY(admin_split(&call->admin, &request, &move, error));
    return answer_with(call, &move, error);
}

Status start_moves_migrate(Call *call, Error *error)
{
    MigrateRequest request = {call->table, .visit = moves_add_move, .context = call};
    MigrateResult result;

    TRY(access_tenant(call, false, &request.tenant, error));
    TRY(parameter_flag(&call->parameters, "all", &request.takes_all, error));
    TRY(parameter_flag(&call->parameters, "wide", &request.takes_wide, error));
    TRY(moves_read_range(call, &request.range, error));
    TRY(moves_read_options(call, &request.options, error));
    moves_begin_answer(call);
    TRY(admin_migrate(&call->admin, &request, &result, error));
    call_set_warning(call);
    return STATUS_OK;
}

Status start_moves_release(Call *call, Error *error)
{
    const char *into = parameter_text(&call->parameters, "into");
    MoveOptions options;
    ReleaseResult result;

    TRY(moves_read_options(call, &options, error));
    TRY(admin_release(&call->admin, call->table, into, options, &result, error));
    return answer_with(call, &result.move, error);
}
