#include "move/plan.h"

#include "move/share.h"
#include "runtime/fault.h"
#include "table/router.h"

typedef struct Measuring {
    Leg *leg;
    const Goal *goal;
    Layout source;
    Rows rows;
} Measuring;

static Status read_page(void *argument, Error *error)
{
    Measuring *measuring = argument;
    Leg *leg = measuring->leg;
    const Passage *passage;
    Route route;

    TRY(leg_find_passage(leg, STAGE_CLAIMED, STAGE_CLAIMED, &route, &passage, error));
    measuring->source = passage->source;

    PageQuery query = {
        .tenant = leg->tenant,
        .layout = passage->source,
        .range = leg->range,
        .consistency = CONSISTENCY_QUORUM,
        .guessing = GUESS_NEVER,
        .wanted = leg->wanted,
    };

    /* The future is judged by the recent past, even where that is not being moved. */
    if (measuring->goal->strategy == STRATEGY_FIT &&
        layout_span(passage->source).to > measuring->goal->now) {
        Span recent = {planner_recent_start(measuring->goal), measuring->goal->now};

        query.layout =
            layout_overlay(layout_clip(route.layout, recent, leg->arena), query.layout, leg->arena);
    }
    return page_read(leg->table, &query, leg->arena, &measuring->rows, error);
}

Status plan_leg(Leg *leg, Planner *planner, Error *error)
{
    Measuring measuring = {.leg = leg, .goal = &planner->goal};
    const Rows *rows = &measuring.rows;

    TRY(table_run(leg->table, read_page, &measuring, error));
    leg->findings = (Findings){0};
    leg->last = rows->last;
    for (size_t i = 0; i < rows->count; i++) {
        Instant instant = table_instant_of(leg->table, rows->rows[i]);
        size_t bytes = cells_size(rows->rows[i], schema_row_size(leg->table->schema));

        planner_add(planner, instant, bytes);
        if (layout_find_at(measuring.source, instant) != NULL) {
            size_add(&leg->findings.size, (Size){1, bytes});
        }
    }
    if (planner_is_full(planner)) {
        return FAIL(error,
                    "the bucket has more rows than %d parts of %d shards can hold within the "
                    "target: roll the move back, and then raise the target, or narrow the bucket "
                    "with pail width",
                    PLAN_MAX_PIECES, MAX_SHARDS);
    }
    return STATUS_OK;
}

/* A stretch could end inside a bucket, of which an archive has one object. */
static size_t count_stretches(const Orders *orders, const Planner *planner)
{
    return orders->kind == MOVE_ARCHIVE ? 1 : MIN_OF(planner->mark_count + 1, orders->range_count);
}

/* An entry is never larger than its row. */
static uint32_t count_slots(const Table *table, const Orders *orders, const Planner *planner)
{
    if (table->definition.reference == NULL || orders->kind != MOVE_MIGRATE) {
        return 0;
    }

    uint64_t needed = sizing_slices(planner->total, orders->goal.target);
    return (uint32_t)MIN_OF(needed, MOST_SLOTS);
}

bool plan_needs_applying(const Table *table, const Orders *orders, const Planner *planner)
{
    return planner->piece_count > 0 || count_stretches(orders, planner) > 1 ||
           count_slots(table, orders, planner) > FIRST_SLOT_COUNT;
}

typedef struct Edit {
    Table *table;
    Arena arena;
    Bytes key;
    Tailoring tailoring;
    SlotCount slots;
} Edit;

static Status add_tailoring(void *argument, Error *error)
{
    Edit *edit = argument;
    Registration own;

    TRY(registry_read(edit->table, edit->key, &edit->arena, &own, error));
    if (registration_tailoring(&own, edit->tailoring.generation) != NULL) {
        return STATUS_OK;
    }
    ARENA_PUSH(&edit->arena, own.tailorings, own.tailoring_count, edit->tailoring);
    registration_add_slots(&own, edit->slots, &edit->arena);
    FAULT_POINT("plan.before_tailoring", error);
    return registry_write(edit->table, edit->key, &own, error);
}

static Status apply(Edit *edit, const Orders *orders, const Planner *planner,
                    int64_t first_generation, Error *error)
{
    Segment *cuts = ARENA_ARRAY(&edit->arena, Segment, planner->piece_count);
    size_t stretch_count = count_stretches(orders, planner);
    Span span = {.to = INSTANT_FIRST};

    for (size_t i = 1; stretch_count > 1 && i <= stretch_count; i++) {
        size_t runs = i * (planner->mark_count + 1) / stretch_count;

        span = (Span){span.to, i == stretch_count ? INSTANT_END : planner->marks[runs - 1]};
        TRY(share_add_stretch(edit->table->store, orders, edit->key, span, error));
    }
    for (size_t i = 0; i < planner->piece_count; i++) {
        cuts[i] = (Segment){planner->pieces[i].span, planner->pieces[i].cut,
                            first_generation + (int64_t)i, orders->pinned,
                            move_target_home(orders->kind)};

        /* Weeks straddle months, and whatever takes a month of an archive must get whole objects.
         */
        if (cuts[i].home == HOME_ARCHIVE && cuts[i].cut.width == WIDTH_WEEK) {
            cuts[i].cut.width = WIDTH_DAY;
        }
    }
    edit->tailoring =
        (Tailoring){orders->generation, {cuts, planner->piece_count}, stretch_count > 1};
    edit->slots = (SlotCount){count_slots(edit->table, orders, planner), orders->generation};
    return control_insist(add_tailoring, edit, error);
}

Status plan_apply(Table *table, const Cell *tenant, const Orders *orders, const Planner *planner,
                  int64_t first_generation, Error *error)
{
    Edit edit = {.table = table};

    edit.key = registry_key(table, tenant, &edit.arena);
    Status status = apply(&edit, orders, planner, first_generation, error);

    arena_destroy(&edit.arena);
    return status;
}

static Status open_slots(void *argument, Error *error)
{
    Edit *edit = argument;
    Registration own;

    TRY(registry_read(edit->table, edit->key, &edit->arena, &own, error));
    for (size_t i = 0; i < own.slot_count_count; i++) {
        if (own.slot_counts[i].awaits == edit->slots.awaits) {
            own.slot_counts[i].awaits = 0;
            return registry_write(edit->table, edit->key, &own, error);
        }
    }
    return STATUS_OK;
}

Status plan_open_slots(Table *table, const Cell *tenant, const Orders *orders, Error *error)
{
    Edit edit = {.table = table, .slots.awaits = orders->generation};

    edit.key = registry_key(table, tenant, &edit.arena);
    Status status = control_insist(open_slots, &edit, error);

    route_forget(table, edit.key);
    arena_destroy(&edit.arena);
    return status;
}
