#include "move/plan/tenant_cuts.h"

#include "control/record.h"
#include "table/route.h"

typedef struct CutKeeper {
    Table *table;
    Span span;
    Cut cut;
    Registration defaults;
} CutKeeper;

static Layout find_narrow(const CutKeeper *keeper, const Registration *own, Arena *arena)
{
    const Definition *definition = &keeper->table->definition;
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

static Status keep_for_tenant(const CutKeeper *keeper, Bytes key, Error *error)
{
    ScopedArena arena = {0};
    Registration own;

    TRY(registry_read(keeper->table, key, &arena, &own, error));

    Layout narrow = find_narrow(keeper, &own, &arena);

    if (narrow.count == 0) {
        return STATUS_OK;
    }
    own.overrides = layout_overlay(narrow, own.overrides, &arena);
    return registry_write(keeper->table, key, &own, error);
}

static Status visit_record(void *keeper, const ControlRecord *record, Error *error)
{
    TRY_RETRYING(keep_for_tenant(keeper, record->key, error));
    return STATUS_OK;
}

/* While a migration is open the new default cannot start, so there is nothing to protect. */
Status tenant_cuts_keep(Table *table, Span span, Cut cut, Error *error)
{
    CutKeeper keeper = {table, span, cut};
    ScopedArena arena = {0};

    TRY(registry_read(table, registry_key(table, NULL, &arena), &arena, &keeper.defaults, error));
    if (keeper.defaults.move_entry_count > 0 || !table->definition.adopted) {
        return STATUS_OK;
    }
    return registry_each(table, visit_record, &keeper, error);
}
