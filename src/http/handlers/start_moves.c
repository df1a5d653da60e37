/* Requests that start a move. They clear its way and record it: the move schedulers carry it out.
 */
#include "catalog/settings.h"
#include "http/access.h"
#include "http/handlers/handlers.h"
#include "move/plan/migration.h"
#include "move/plan/proposal.h"
#include "move/run/move_command.h"
#include "move/run/start.h"
#include "retention/stored_copies.h"
#include "runtime/log.h"
#include "store/cassandra/cassandra.h"
#include "table/router.h"
#include "table/user_input.h"

#include <inttypes.h>

/* Fills in the source and the goal of a proposal. */
typedef Status Proposer(Call *call, const void *context, Move *proposal, Error *error);

static Status start(Call *call, Proposer *propose, const void *context, Move *move, Error *error)
{
    const Parameters *parameters = &call->parameters;
    MoveWorkerSettings settings = move_worker_default_settings(call->worker->store);
    Move earlier;

    TRY(parameter_count(parameters, "max_rate", 0, INT32_MAX, &move->max_rate, error));
    TRY(parameter_duration(parameters, "keep", &move->keep, error));
    TRY(parameter_duration(parameters, "shadow", &move->shadow, error));
    TRY(start_find_earlier(call->worker->store, move, &call->arena, &earlier, error));
    if (earlier.id != 0) {
        bool has_new_rate =
            parameter_text(parameters, "max_rate") != NULL && !phase_has_ended(earlier.phase);

        earlier.max_rate = has_new_rate ? move->max_rate : earlier.max_rate;
        *move = earlier;
        return has_new_rate
                   ? move_command_rate(call->worker->store, move->id, move->max_rate, error)
                   : STATUS_OK;
    }

    TRY(as_conflict(propose(call, context, move, error), error));
    if (move->source.count == 0) {
        return STATUS_OK;
    }
    if (layout_span(move->source).from >= move->spec.goal.now &&
        !parameter_text(parameters, "keep")) {
        move->keep = 0;
    }
    move->deletes_early = move->keep == 0 && parameter_text(parameters, "keep") != NULL;
    return as_conflict(start_move(call->table, move, &settings, error), error);
}

/* The answer lists the move, unless there is nothing to do. */
static Status start_and_list(Call *call, Proposer *propose, const void *context, Move move,
                             Error *error)
{
    TRY(start(call, propose, context, &move, error));
    return move.id == 0 ? STATUS_OK : moves_add_move(call, &move, error);
}

/* It is no failure, since a tenant may be set up before its first row. */
static void warn_if_unknown(Call *call, const Cell *tenant)
{
    const char *warning =
        tenant == NULL ? NULL : stored_copies_warn_of_tenant(call->table, tenant, &call->arena);

    if (warning != NULL) {
        call_set(call, "warning", json_of_text(warning));
    }
}

static Status read_span(const Call *call, Span *span, Error *error)
{
    TRY(parameter_instant(&call->parameters, "from", &span->from, error));
    TRY(parameter_instant(&call->parameters, "to", &span->to, error));
    return span_is_empty(*span) ? MISUSE(error, "to must be later than from") : STATUS_OK;
}

/* As they were typed: `now` is then the same request later. */
static const char *with_range(Call *call, const char *asked)
{
    const char *from = parameter_text(&call->parameters, "from");
    const char *to = parameter_text(&call->parameters, "to");

    asked = from == NULL ? asked : arena_printf(&call->arena, "%s from %s", asked, from);
    return to == NULL ? asked : arena_printf(&call->arena, "%s to %s", asked, to);
}

static Status propose_default(Call *call, const void *width, Move *proposal, Error *error)
{
    return proposal_default_width(call->table, *(const Width *)width, &call->arena, proposal,
                                  error);
}

/* Time to come is nearly always empty, so the answer can mostly wait for the new width. */
static Status await_switch(Call *call, Move *move, Error *error)
{
    enum { LONGEST_WAIT = 5000, POLL_PERIOD = 50 };
    Millis deadline = clock_after(LONGEST_WAIT);

    while (!phase_has_switched(move->phase) || !move->settled) {
        if (move->phase == PHASE_ROLLED_BACK) {
            return CONFLICT(error, "move %" PRId64 " was rolled back, so the width is as it was",
                            move->id);
        }
        if (clock_steady() >= deadline) {
            call->status = HTTP_STATUS_ACCEPTED;
            break;
        }
        fiber_sleep(POLL_PERIOD);
        TRY(move_read(call->worker->store, move->id, &call->arena, move, error));
    }
    return STATUS_OK;
}

Status changes_default_width(Call *call, Width width, Error *error)
{
    Label name = width_name(width);
    Move move = proposal_begin(call->table, NULL, MOVE_RESIZE, name.text, &call->arena);

    TRY(start(call, propose_default, &width, &move, error));
    TRY(move.id != 0 ? await_switch(call, &move, error) : STATUS_OK);
    return call->table->definition.adopted
               ? settings_change_migration_width(call->table, width, error)
               : STATUS_OK;
}

typedef struct Resize {
    Span span;
    Cut cut;
    bool unpins;
} Resize;

static Status propose_resize(Call *call, const void *context, Move *proposal, Error *error)
{
    const Resize *resize = context;

    return proposal_resize(call->table, resize->span, resize->cut, !resize->unpins, &call->arena,
                           proposal, error);
}

Status changes_width(Call *call, Error *error)
{
    const Parameters *parameters = &call->parameters;
    const char *width = parameter_text(parameters, "width");
    Arena *arena = &call->arena;
    uint64_t shards = 0;
    const Cell *tenant;
    Route route;

    TRY(access_tenant(call, true, &tenant, error));
    TRY(route_look_up(call->table, tenant, arena, &route, error));

    Resize resize = {{layout_next_boundary(route.layout, clock_wall_millis()), INSTANT_END}};

    TRY(read_span(call, &resize.span, error));
    TRY(parameter_count(parameters, "shards", 1, MAX_SHARDS, &shards, error));
    TRY(parameter_flag(parameters, "unpin", &resize.unpins, error));
    if (width == NULL && shards == 0 && !resize.unpins) {
        return MISUSE(error, "give width, shards or unpin");
    }
    resize.cut =
        (Cut){layout_segment_at(route.layout, resize.span.from)->cut.width, (int)MAX_OF(shards, 1)};
    if (width != NULL) {
        TRY(status_as_misuse(width_parse(width, &resize.cut.width, error)));
    }

    const char *asked =
        proposal_describe_resize(width, parameter_text(parameters, "shards"), resize.unpins, arena);

    moves_begin_answer(call);
    warn_if_unknown(call, tenant);
    return start_and_list(
        call, propose_resize, &resize,
        proposal_begin(call->table, tenant, MOVE_RESIZE, with_range(call, asked), arena), error);
}

static Status propose_split(Call *call, const void *split, Move *proposal, Error *error)
{
    return proposal_split(call->table, split, &call->arena, proposal, error);
}

Status changes_split(Call *call, Error *error)
{
    static const char *const strategy_names[] = {"time", "hash", NULL};
    const Parameters *parameters = &call->parameters;
    uint64_t part = UINT64_MAX;
    uint64_t shards = 0;
    const Cell *tenant;

    TRY(access_tenant(call, true, &tenant, error));
    TRY(parameter_count(parameters, "part", 0, INT64_MAX, &part, error));
    TRY(parameter_count(parameters, "shards", 2, MAX_SHARDS, &shards, error));

    size_t by_hash = shards > 0;

    TRY(parameter_choice(parameters, "strategy", strategy_names, &by_hash, error));

    Split split = {parameter_text(parameters, "bucket"), (int64_t)part,
                   by_hash ? STRATEGY_HASH : STRATEGY_TIME, (int)shards};

    if (split.label == NULL || (shards > 0 && !by_hash)) {
        return MISUSE(error, "give bucket, and shards only with the strategy hash");
    }

    const char *asked = proposal_describe_split(&split, &call->arena);

    moves_begin_answer(call);
    return start_and_list(call, propose_split, &split,
                          proposal_begin(call->table, tenant, MOVE_SPLIT, asked, &call->arena),
                          error);
}

static Status propose_migration(Call *call, const void *span, Move *proposal, Error *error)
{
    return proposal_migrate(call->table, *(const Span *)span, &call->arena, proposal, error);
}

/* A NULL tenant stands for all that follow the default. */
static Status choose_migrants(Call *call, Span span, Tenants *tenants, Error *error)
{
    bool takes_all = false;
    bool takes_wide = false;
    const Cell *tenant;

    TRY(access_tenant(call, false, &tenant, error));
    TRY(parameter_flag(&call->parameters, "all", &takes_all, error));
    TRY(parameter_flag(&call->parameters, "wide", &takes_wide, error));
    if (takes_all + takes_wide + (tenant != NULL) != 1) {
        return MISUSE(error, "give one of tenant, wide and all");
    }
    if (takes_wide) {
        return migration_find_wide(call->table, &call->arena, tenants, error);
    }
    warn_if_unknown(call, tenant);
    ARENA_PUSH(&call->arena, tenants->items, tenants->count, tenant);
    return takes_all ? migration_find_left_behind(call->table, span, &call->arena, tenants, error)
                     : STATUS_OK;
}

Status changes_migrate(Call *call, Error *error)
{
    const char *asked = with_range(call, "out of the origin");
    TableInfo table_info;
    const char *hazards;
    Tenants tenants = {0};
    Span span = SPAN_ALL;

    TRY(read_span(call, &span, error));
    TRY(as_conflict(migration_hazards(call->table, &call->arena, &table_info, &hazards, error),
                    error));
    TRY(call_acknowledge(call, hazards, error));
    TRY(choose_migrants(call, span, &tenants, error));

    moves_begin_answer(call);
    for (size_t i = 0; i < tenants.count; i++) {
        Move move =
            proposal_begin(call->table, tenants.items[i], MOVE_MIGRATE, asked, &call->arena);

        TRY(start_and_list(call, propose_migration, &span, move, error));
    }
    return STATUS_OK;
}

static Status propose_release(Call *call, const void *plain, Move *proposal, Error *error)
{
    return proposal_release(call->table, *(const PlainName *)plain, &call->arena, proposal, error);
}

Status changes_release(Call *call, Error *error)
{
    const char *typed = parameter_text(&call->parameters, "into");
    Table *table = call->table;
    Arena *arena = &call->arena;
    PlainName plain = {table->schema->keyspace};
    const char *objections;

    if (typed == NULL) {
        return MISUSE(error, "give into, a plain table that is new or empty");
    }
    TRY(typed_table_name(typed, arena, &plain.keyspace, &plain.name, error));
    TRY(migration_objections(table->store, &table->definition, arena, &objections, error));
    TRY(call_acknowledge(call, objections, error));

    Schema named = {.keyspace = table->store->has_keyspaces ? plain.keyspace : NULL,
                    .name = plain.name};
    const char *asked = arena_printf(arena, "into %s", definition_name(&named, arena));

    moves_begin_answer(call);
    return start_and_list(call, propose_release, &plain,
                          proposal_begin(table, NULL, MOVE_RELEASE, asked, arena), error);
}
