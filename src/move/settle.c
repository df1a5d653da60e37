/*
 * The move's record says what should be, and the registry follows. Any worker may do this, even one
 * that has slept: it reads the registry, then makes sure that the move has not gone on, and then
 * writes by compare-and-set. The registry is always written, so a later phase spoils that write.
 */
#include "move/settle.h"

#include "runtime/fault.h"
#include "table/replay.h"
#include "table/route.h"

#include <inttypes.h>

typedef struct Settling {
    Table *table;
    const Move *move;
    Arena *arena;
    Registration record;   /* the move's own */
    Registration defaults; /* for a tenant's move */
} Settling;

static Route resolve(const Settling *settling)
{
    const Definition *definition = &settling->table->definition;

    if (settling->move->orders.table_wide) {
        return route_resolve(definition, &settling->record, &(Registration){0}, settling->arena);
    }
    return route_resolve(definition, &settling->defaults, &settling->record, settling->arena);
}

static bool is_source_in_place(const Settling *settling, const Route *route)
{
    Layout source = settling->move->source;

    return layouts_agree(layout_within(route->layout, source, settling->arena), source,
                         settling->arena);
}

/* 0 if no move has any of the source's time. */
static int64_t find_rival(const Settling *settling, const Route *route)
{
    for (size_t i = 0; i < route->passage_count; i++) {
        if (layouts_overlap(route->passages[i].source, settling->move->source)) {
            return route->passages[i].move;
        }
    }
    return 0;
}

/*
 * A tenant's move has its record before it looks at the default, and a table-wide move has its
 * claim before it lists the moves, so at least one of the two sees the other.
 */
static const char *check_claim(const Settling *settling)
{
    Route route = resolve(settling);
    int64_t rival = find_rival(settling, &route);

    if (rival != 0) {
        return arena_printf(settling->arena, "move %" PRId64 " took the same time first", rival);
    }
    return is_source_in_place(settling, &route) ? NULL : "the layout changed as the move began";
}

/* A tenant's own move needs its tailoring no longer than its transit. */
static void remove_transit(Registration *record, Transit *transit)
{
    const Tailoring *tailoring = registration_tailoring(record, transit->generation);

    if (tailoring != NULL) {
        size_t index = (size_t)(tailoring - record->tailorings);

        record->tailorings[index] = record->tailorings[--record->tailoring_count];
    }
    *transit = record->transits[--record->transit_count];
}

static void end_transit(Settling *settling, Transit *transit)
{
    const Move *move = settling->move;
    Registration *record = &settling->record;
    Layout target = route_tailor(transit->target, record, settling->arena);
    bool was_routed = transit->stage != STAGE_CLAIMED;

    Transit former = *transit;

    remove_transit(record, transit);
    if (phase_has_switched(move->phase)) {
        record->overrides = layout_overlay(record->overrides, target, settling->arena);
        former.stage = move->phase == PHASE_RETAINED ? STAGE_RETAINED : STAGE_RECLAIMED;
        if (former.stage == STAGE_RETAINED || former.mirrored_since != 0) {
            ARENA_PUSH(settling->arena, record->formers, record->former_count, former);
        }
        return;
    }

    /* A table-wide move has left this time alone, so it must not follow the default again. */
    Route route = resolve(settling);
    if (was_routed && !move->orders.table_wide &&
        (find_rival(settling, &route) != 0 || !is_source_in_place(settling, &route))) {
        record->overrides = layout_overlay(record->overrides, move->source, settling->arena);
    }
}

static void add_transit(Settling *settling)
{
    const Move *move = settling->move;
    Registration *record = &settling->record;
    Transit transit = {move->id,
                       move->orders.generation,
                       STAGE_CLAIMED,
                       move->source,
                       move_target(move, settling->arena),
                       .expires = move->orders.kind == MOVE_EXPIRE};

    ARENA_PUSH(settling->arena, record->transits, record->transit_count, transit);
    if (move->orders.kind == MOVE_RELEASE) {
        ARENA_PUSH(settling->arena, record->plains, record->plain_count, move->plain);
    }
}

/* A tenant's former sources also tell what a table-wide move has left alone: see route.c. */
static bool is_former_needed(const Settling *settling, const Transit *former)
{
    const Registration *defaults = &settling->defaults;

    if (former->stage != STAGE_RECLAIMED ||
        clock_wall_millis() < replay_grace_end(settling->table->schema, former->mirrored_since)) {
        return true;
    }
    if (settling->move->orders.table_wide) {
        return false;
    }
    for (size_t i = 0; i < defaults->former_count; i++) {
        if (defaults->formers[i].stage == STAGE_RETAINED &&
            layouts_overlap(defaults->formers[i].source, former->source)) {
            return true;
        }
    }
    return defaults->transit_count > 0 ||
           layout_at_home(former->source, HOME_ORIGIN, settling->arena).count > 0;
}

static void prune_formers(Settling *settling)
{
    Registration *record = &settling->record;
    size_t kept = 0;

    for (size_t i = 0; i < record->former_count; i++) {
        if (is_former_needed(settling, &record->formers[i])) {
            record->formers[kept++] = record->formers[i];
        }
    }
    record->former_count = kept;
}

static Status project(Settling *settling, const char **refusal, Error *error)
{
    const Move *move = settling->move;
    Transit *transit = registration_transit(&settling->record, move->id);

    Transit *former = registration_former(&settling->record, move->id);

    settling->record.changing = false; /* calls off any recut */
    if (former != NULL) {
        former->stage = phase_has_ended(move->phase) ? STAGE_RECLAIMED : phase_stage(move->phase);
    } else if (phase_has_ended(move->phase) || move->phase == PHASE_RETAINED) {
        if (transit != NULL) {
            end_transit(settling, transit);
        }
    } else if (transit == NULL) {
        if (move->phase != PHASE_PLANNED) {
            return FAIL(error, "the registry has lost move %" PRId64, move->id);
        }
        *refusal = check_claim(settling);
        add_transit(settling);
    } else if (transit->generation != move->orders.generation) {
        remove_transit(&settling->record, transit);
        add_transit(settling);
    } else {
        transit->stage = phase_stage(move->phase);
        transit->mirrored_since =
            move->source_was_empty && move->phase >= PHASE_DETACHED ? 0 : move->mirrored_since;
    }
    prune_formers(settling);
    return STATUS_OK;
}

static Status read_again(const Settling *settling, Move *current, Error *error)
{
    TRY(move_read(settling->table->store, settling->move->id, settling->arena, current, error));
    if (current->orders.step != settling->move->orders.step || current->settled) {
        return CONTROL_CONFLICT(error);
    }
    return STATUS_OK;
}

Status settle_move(Table *table, const Move *move, WaitListener *listen, void *context,
                   Arena *arena, const char **refusal, Error *error)
{
    Settling settling = {table, move, arena};
    uint64_t hash = registry_hash(table, move->key);
    Move current;

    *refusal = NULL;
    if (move->orders.table_wide && move->phase == PHASE_MIRRORING) {
        /* No node may mirror before it knows of every tenant that the plan has tailored. */
        TRY(barrier_pass_aloud(table->node, (News){.everything = true}, listen, context, error));
    }
    FAULT_POINT("settle.before_reading", error);
    TRY(registry_read(table, move->key, arena, &settling.record, error));
    TRY(registry_read(table, registry_key(table, NULL, arena), arena, &settling.defaults, error));
    TRY(read_again(&settling, &current, error));
    TRY(project(&settling, refusal, error));
    if (*refusal != NULL) {
        return STATUS_OK;
    }

    FAULT_POINT("settle.before_registry", error);
    TRY(registry_write(table, move->key, &settling.record, error));
    FAULT_POINT("settle.before_barrier", error);
    TRY(barrier_pass_aloud(table->node, (News){&hash, 1}, listen, context, error));
    FAULT_POINT("settle.after_barrier", error);

    TRY(read_again(&settling, &current, error));
    current.settled = true;
    current.waiting = NULL;
    return move_write(table->store, &current, error);
}
