#include "move/plan/tenant_cuts.h"

#include "control/record.h"
#include "table/route.h"

typedef struct CutKeeper {
    Table *table;
    Span span;
    Cut cut;
    Registration defaults;
    Bytes key;
    Arena arena;
} CutKeeper;

static Layout find_narrow(CutKeeper *keeper, const Registration *own)
{
    const Definition *definition = &keeper->table->definition;
    Arena *arena = &keeper->arena;
    Layout inherited = route_inherited(definition, &keeper->defaults, &(Registration){0}, arena);
    Layout given = layout_clip(route_inherited(definition, &keeper->defaults, own, arena),
                               keeper->span, arena);
    Segment *narrow = NULL;
    size_t count = 0;

    for (size_t i = 0; i < given.count; i++) {
        const Segment *segment = &given.segments[i];

        if (!cuts_equal(segment->cut, layout_segment_at(inherited, segment->span.from)->cut) &&
            !cuts_equal(cuts_narrowest(segment->cut, keeper->cut), keeper->cut)) {
            ARENA_PUSH(arena, narrow, count, *segment);
        }
    }
    return (Layout){narrow, count};
}

static Status keep_for_tenant(void *argument, Error *error)
{
    CutKeeper *keeper = argument;
    Registration own;

    arena_rewind(&keeper->arena);
    TRY(registry_read(keeper->table, keeper->key, &keeper->arena, &own, error));

    Layout narrow = find_narrow(keeper, &own);

    if (narrow.count == 0) {
        return STATUS_OK;
    }
    own.overrides = layout_overlay(narrow, own.overrides, &keeper->arena);
    return registry_write(keeper->table, keeper->key, &own, error);
}

static Status visit_record(void *context, const ControlRecord *record, Error *error)
{
    CutKeeper *keeper = context;

    keeper->key = record->key;
    return control_retry(keep_for_tenant, keeper, error);
}

/* While a migration is open the new default cannot start, so there is nothing to protect. */
Status tenant_cuts_keep(Table *table, Span span, Cut cut, Error *error)
{
    CutKeeper keeper = {table, span, cut};
    ScopedArena arena = {0};
    Status status =
        registry_read(table, registry_key(table, NULL, &arena), &arena, &keeper.defaults, error);

    if (status == STATUS_OK && keeper.defaults.move_entry_count == 0 && table->definition.adopted) {
        status = registry_each(table, visit_record, &keeper, error);
    }
    arena_destroy(&keeper.arena);
    return status;
}
