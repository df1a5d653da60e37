#include "autopilot/judge.h"

#include "autopilot/recount.h"
#include "table/router.h"

enum { SLOT_GROWTH = 4, FRESH_COUNT = 2000 };

static const double growth_between_counts = 1.25;

static bool is_count_stale(const Usage *usage, Situation situation)
{
    Usage counted = *usage;

    counted.size = usage->counted;
    if (usage->counted_at < situation.now - MILLIS_PER_DAY) {
        return true;
    }
    return usage_fullness(&counted, situation.target) <= 1 &&
           usage_fullness(usage, situation.target) >
               growth_between_counts * usage_fullness(&counted, situation.target);
}

static Status judge_bucket(Hearing *hearing, bool must_count, Error *error)
{
    Table *table = hearing->desk->table;
    const Subject *subject = &hearing->subject;
    Situation situation = desk_situation(hearing->desk);
    Usage usage;

    if (!ledger_still_needs(&hearing->route, &subject->bucket)) {
        return ledger_remove(table, subject->key, &subject->bucket, error);
    }
    TRY(ledger_read(table, subject->key, &subject->bucket, &usage, error));
    hearing->live = layout_of_bucket(hearing->route.layout, &subject->bucket, hearing->arena);
    if (hearing->live.count == 0) {
        Layout coming = route_other_side(&hearing->route, STAGE_MIRRORED, SPAN_ALL, hearing->arena);

        hearing->awaits_switch = layout_uses_bucket(coming, &subject->bucket) &&
                                 usage_fullness(&usage, situation.target) > 1;
        return STATUS_OK;
    }

    hearing->decision = policy_judge(&usage, layout_span(hearing->live), situation);
    hearing->is_confirmed =
        usage.counted_at > situation.now - FRESH_COUNT && usage.counted.rows == usage.size.rows;
    if (hearing->decision.measure == MEASURE_NONE || hearing->is_confirmed ||
        !(must_count || is_count_stale(&usage, situation))) {
        return STATUS_OK;
    }

    TRY(recount_bucket(table, hearing->tenant, hearing->live, &usage, error));
    hearing->is_confirmed = true;
    hearing->decision = policy_judge(&usage, layout_span(hearing->live), situation);
    return ledger_write(table, subject->key, &usage, error);
}

typedef struct Listening {
    const Hearing *hearing;
    Lull lull;
    Arena arena;
} Listening;

static Status add_to_lull(void *context, const Usage *usage, Error *error)
{
    Listening *listening = context;
    const Hearing *hearing = listening->hearing;

    arena_rewind(&listening->arena);

    Layout live = layout_of_bucket(hearing->route.layout, &usage->bucket, &listening->arena);

    (void)error;
    if (live.count > 0) {
        lull_add(&listening->lull, usage, layout_span(live));
    }
    return STATUS_OK;
}

static Status listen_for_lull(Hearing *hearing, Cut current, Width widest, Error *error)
{
    Table *table = hearing->desk->table;
    Situation situation = desk_situation(hearing->desk);
    Bytes key = hearing->subject.key;
    Dossier dossier;

    TRY(dossier_read(table, key, &dossier, error));
    if (dossier.watched_since == 0) {
        dossier.watched_since = situation.now;
        return dossier_write(table, key, &dossier, error);
    }

    Listening listening = {
        hearing, lull_begin(current, widest, dossier.watched_since, dossier.patience, situation)};
    Lull *lull = &listening.lull;
    Span starts = {bucket_span(widest, lull->since).from, INSTANT_END};
    Status status = lull->is_over ? STATUS_OK
                                  : ledger_each(table, key, starts, &lull->is_over, add_to_lull,
                                                &listening, error);

    arena_destroy(&listening.arena);
    hearing->decision = lull_conclude(lull);
    hearing->decision.span =
        (Span){layout_next_boundary(hearing->route.layout, situation.now), INSTANT_END};
    return status;
}

static Status judge_lull(Hearing *hearing, Error *error)
{
    Table *table = hearing->desk->table;
    const Segment *future = layout_segment_at(hearing->route.layout, INSTANT_LAST);
    Width widest;

    TRY(route_usual_width(table, &widest, error));

    if (future->pinned || future->home != HOME_BUCKETS ||
        (future->cut.width >= widest && future->cut.shards == 1)) {
        return STATUS_OK;
    }
    return listen_for_lull(hearing, future->cut, widest, error);
}

Decision judge_slots(const Dossier *dossier, Size target)
{
    uint32_t count = dossier->slot_count;

    if (count == 0 || count >= MOST_SLOTS ||
        sizing_slices(size_scale(dossier->entries, 2), target) <= count) {
        return (Decision){MEASURE_NONE};
    }
    return (Decision){
        .measure = MEASURE_SLOTS,
        .slot_count = MIN_OF(count * SLOT_GROWTH, MOST_SLOTS),
        .size = dossier->entries,
        .fullness = size_share(dossier->entries, target) / count,
    };
}

Status judge_subject(Hearing *hearing, bool must_count, Error *error)
{
    Table *table = hearing->desk->table;
    const Route *route = &hearing->route;
    Dossier dossier;

    TRY(route_look_up(table, hearing->tenant, hearing->arena, &hearing->route, error));
    hearing->decision = (Decision){MEASURE_NONE};
    hearing->is_confirmed = hearing->subject.matter != MATTER_BUCKET;
    if (hearing->subject.matter == MATTER_BUCKET) {
        return judge_bucket(hearing, must_count, error);
    }
    if (hearing->subject.matter == MATTER_LULL) {
        return judge_lull(hearing, error);
    }
    TRY(dossier_read(table, hearing->subject.key, &dossier, error));
    if (dossier.slot_count == route->slot_counts[route->slot_count_count - 1]) {
        hearing->decision = judge_slots(&dossier, table->definition.target);
    }
    return STATUS_OK;
}

static Status judge_again(void *context, const Usage *usage, Error *error)
{
    const Hearing *hearing = context;
    Desk *desk = hearing->desk;
    Subject subject = {MATTER_BUCKET, hearing->subject.key, usage->bucket};
    Arena arena = {.is_small = true};
    Layout live = layout_of_bucket(hearing->route.layout, &usage->bucket, &arena);
    bool needs_more =
        live.count > 0 &&
        policy_judge(usage, layout_span(live), desk_situation(desk)).measure != MEASURE_NONE;

    arena_destroy(&arena);
    if (!ledger_still_needs(&hearing->route, &usage->bucket)) {
        return ledger_remove(desk->table, subject.key, &usage->bucket, error);
    }
    return needs_more ? desk_file(desk, &subject, error) : STATUS_OK;
}

Status judge_span(const Hearing *hearing, Span starts, Error *error)
{
    Hearing fresh = *hearing;

    TRY(route_look_up(hearing->desk->table, hearing->tenant, hearing->arena, &fresh.route, error));
    return ledger_each(hearing->desk->table, hearing->subject.key, starts, NULL, judge_again,
                       &fresh, error);
}
