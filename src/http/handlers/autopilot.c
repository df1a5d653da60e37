/* Routes that show the autopilot's figures and decisions, give advice, and apply either. */
#include "admin/advise.h"
#include "autopilot/loop/action_text.h"
#include "autopilot/loop/advance_action.h"
#include "autopilot/loop/decision_log.h"
#include "autopilot/stats/watchlist.h"
#include "http/access.h"
#include "http/handlers/handlers.h"
#include "http/json.h"
#include "table/registry.h"

#include <math.h>

enum {
    SHOWN_BUCKETS = 20,
    SHOWN_ACTIONS = 50,
    DEFAULT_DECISIONS = 100,
    MOST_DECISIONS = 10000,
    MOST_CHANGES = 100,
};

static json_t *json_of_action(const PendingAction *shown, Arena *arena)
{
    const Decision *decision = &shown->decision;
    Buffer id = {0};

    buffer_add_hex(&id, subject_key(&shown->subject, arena));
    return JSON_OBJECT({"id", json_string(buffer_finish_string(&id, arena))},
                       {"at", json_of_instant(shown->at)}, {"tenant", json_of_text(shown->tenant)},
                       {"standing", json_string(action_state_names[shown->state])},
                       {"measure", json_string(action_kind_names[decision->kind])},
                       {"decision", json_of_text(action_describe(shown, arena))},
                       {"figures", json_of_text(action_explain(shown, arena))},
                       {"fullness", json_real(decision->fullness)},
                       {"move", shown->move == 0 ? json_null() : json_integer(shown->move)},
                       {"note", json_of_text(decision->obstacle)});
}

static void add_actions(Call *call, const char *name, PendingActions actions)
{
    json_t *list = call_add_list(call, name);

    for (size_t i = 0; i < actions.count; i++) {
        json_array_append_new(list, json_of_action(&actions.items[i], &call->arena));
    }
}

static Status add_decisions(Call *call, size_t limit, Error *error)
{
    PendingActions actions;

    TRY(decision_log_list(call->worker->store, call->table->definition.id, limit, &call->arena,
                          &actions, error));
    add_actions(call, "decisions", actions);
    return STATUS_OK;
}

Status autopilot_decisions(Call *call, Error *error)
{
    uint64_t limit = DEFAULT_DECISIONS;

    TRY(parameter_count(&call->parameters, "limit", 1, MOST_DECISIONS, &limit, error));
    return add_decisions(call, limit, error);
}

static json_t *json_of_watched(Call *call, const Watched *watched)
{
    const Bucket *bucket = &watched->usage.bucket;
    Size shard = size_scale(watched->usage.size, 1.0 / bucket->cut.shards);

    return JSON_OBJECT(
        {"tenant",
         json_of_tenant(call->table, registry_tenant(call->table, watched->key, &call->arena))},
        {"bucket", json_string(bucket_name(bucket).text)},
        {"shards", json_integer(bucket->cut.shards)}, {"rows", json_of_count(shard.rows)},
        {"bytes", json_of_count(shard.bytes)}, {"fullness", json_real(watched->fullness)},
        {"crossing", json_of_instant(watched->crossing)});
}

Status autopilot_overview(Call *call, Error *error)
{
    json_t *largest = call_add_list(call, "largest");
    json_t *crossing = call_add_list(call, "crossing");
    Watchlist watched;
    PendingActions open;

    TRY(watchlist_read(call->table, &call->arena, &watched, error));
    for (size_t i = 0; i < MIN_OF(watched.count, SHOWN_BUCKETS); i++) {
        json_array_append_new(largest, json_of_watched(call, &watched.items[i]));
    }
    watchlist_sort_by_crossing(watched);
    for (size_t i = 0; i < watched.count && json_array_size(crossing) < SHOWN_BUCKETS; i++) {
        if (watched.items[i].fullness <= 1 && watched.items[i].crossing != INSTANT_END) {
            json_array_append_new(crossing, json_of_watched(call, &watched.items[i]));
        }
    }

    TRY(pending_actions_list(call->worker->store, call->table->definition.id, (Bytes){0},
                             SHOWN_ACTIONS, &call->arena, &open, error));
    add_actions(call, "cases", open);
    return add_decisions(call, SHOWN_ACTIONS, error);
}

Status autopilot_apply_case(Call *call, Error *error)
{
    Arena *arena = &call->arena;
    RoundContext round = {call->table, call->worker->settings->autopilot, arena};
    Buffer digits = {0};
    bool is_hex =
        buffer_add_from_hex(&digits, bytes_of_string(parameter_text(&call->parameters, "id")));
    Bytes key = buffer_finish(&digits, arena);
    PendingActions found;
    PendingAction outcome;

    round.settings.acts = true;
    TRY(parameter_flag(&call->parameters, "acknowledge", &round.settings.accepts_objections,
                       error));
    TRY(pending_actions_list(call->worker->store, call->table->definition.id, key, 1, arena, &found,
                             error));
    if (!is_hex || found.count == 0 ||
        !bytes_equal(key, subject_key(&found.items[0].subject, arena))) {
        return REFUSE(call, NOT_FOUND, error,
                      "no such case is open: it may have been settled meanwhile");
    }
    TRY(review_subject(&round, &found.items[0].subject, arena, &outcome, error));
    if (outcome.decision.obstacle != NULL && outcome.state != STATE_NONE) {
        return CONFLICT(error, "it cannot be done now: %s", outcome.decision.obstacle);
    }
    call->status = HTTP_CODE_ACCEPTED;
    call->document = json_of_action(&outcome, arena);
    return STATUS_OK;
}

static Status advise(Call *call, bool lists_changes, AdviseResult *result, Error *error)
{
    AdviseRequest request = {call->table, admin_advice_options(&call->admin), lists_changes};

    TRY(access_tenant(call, false, &request.options.tenant, error));
    TRY(parameter_flag(&call->parameters, "scan", &request.options.scans, error));
    return admin_advise(&call->admin, &request, result, error);
}

static json_t *json_of_ranking(const Ranking *ranking)
{
    json_t *list = json_array();

    for (size_t i = 0; i < ranking->count; i++) {
        const Profile *profile = &ranking->items[i];

        json_array_append_new(
            list,
            JSON_OBJECT({"tenant", json_of_text(profile->tenant)},
                        {"estimated", json_boolean(profile->is_estimate)},
                        {"total", json_of_size(profile->total)},
                        {"monthly", json_of_size(profile->monthly)},
                        {"width", json_string(width_name(profile->cut.width).text)},
                        {"shards", json_integer(profile->cut.shards)},
                        {"pinned", json_boolean(profile->future.pinned)},
                        {"would_change", json_boolean(advisor_would_change(profile))},
                        {"largest", json_of_size(profile->footprints[SCHEME_PRESENT].largest)},
                        {"largest_bucket", json_string(profile->largest_bucket.text)},
                        {"crossing", json_of_instant(profile->crossing)}));
    }
    return list;
}

Status autopilot_advise(Call *call, Error *error)
{
    AdviseResult result;

    TRY(advise(call, false, &result, error));

    const Advice *advice = &result.advice;
    const Totals *totals = &advice->totals;

    call->document = JSON_OBJECT(
        {"complete", json_boolean(!advice->is_partial)},
        {"estimated", json_boolean(advice->has_estimates || advice->is_partial)},
        {"tenants", json_integer(llround(totals->tenants))},
        {"total", json_of_size((Size){(uint64_t)totals->rows, (uint64_t)totals->bytes})},
        {"largest", json_of_ranking(&advice->fullest)},
        {"crossing", json_of_ranking(&advice->soonest)},
        {"busiest", json_of_ranking(&advice->busiest)});

    json_t *widths = call_add_list(call, "widths");
    json_t *alternatives = call_add_list(call, "alternatives");

    for (size_t i = 0; i < totals->need_count; i++) {
        const CutNeed *need = &totals->needs[i];

        json_array_append_new(
            widths,
            json_of_tenants_with(need->cut, width_name(need->cut.width).text, need->tenants));
    }
    for (Scheme scheme = 0; scheme < SCHEME_COUNT && totals->tenants > 0; scheme++) {
        Alternative alternative = advice_alternative(advice, scheme);

        json_array_append_new(
            alternatives,
            JSON_OBJECT({"name", json_string(scheme_names[scheme])},
                        {"largest", json_of_size(alternative.footprint.largest)},
                        {"partitions", json_integer(llround(alternative.footprint.partitions))},
                        {"usual_queries", json_of_count(alternative.default_queries)},
                        {"most_queries", json_of_count(alternative.most_queries)}));
    }
    return STATUS_OK;
}

Status autopilot_apply(Call *call, Error *error)
{
    AdviseResult advised;
    ApplyRequest request = {call->table, &advised, .most_moves = MOST_CHANGES,
                            .visit = moves_add_move, .context = call};

    moves_begin_answer(call);
    TRY(advise(call, true, &advised, error));
    return admin_apply_advice(&call->admin, &request, error);
}
