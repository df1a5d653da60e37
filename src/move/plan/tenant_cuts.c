#include "move/plan/tenant_cuts.h"

#include "control/record.h"
#include "table/route.h"

typedef struct Keeping {
    Table *table;
    Span span;
    Cut cut;
    Registration defaults;
    Bytes key;
    Arena arena;
} Keeping;

static Layout find_narrow(Keeping *keeping, const Registration *own)
{
    const Definition *definition = &keeping->table->definition;
    Arena *arena = &keeping->arena;
    Layout usual = route_inherited(definition, &keeping->defaults, &(Registration){0}, arena);
    Layout given = layout_clip(route_inherited(definition, &keeping->defaults, own, arena),
                               keeping->span, arena);
    Segment *narrow = NULL;
    size_t count = 0;

    for (size_t i = 0; i < given.count; i++) {
        const Segment *segment = &given.segments[i];

        if (!cuts_equal(segment->cut, layout_segment_at(usual, segment->span.from)->cut) &&
            !cuts_equal(cuts_narrowest(segment->cut, keeping->cut), keeping->cut)) {
            ARENA_PUSH(arena, narrow, count, *segment);
        }
    }
    return (Layout){narrow, count};
}

static Status keep_for_tenant(void *argument, Error *error)
{
    Keeping *keeping = argument;
    Registration own;

    arena_rewind(&keeping->arena);
    TRY(registry_read(keeping->table, keeping->key, &keeping->arena, &own, error));

    Layout narrow = find_narrow(keeping, &own);

    if (narrow.count == 0) {
        return STATUS_OK;
    }
    own.overrides = layout_overlay(narrow, own.overrides, &keeping->arena);
    return registry_write(keeping->table, keeping->key, &own, error);
}

static Status visit_record(void *context, const ControlRecord *record, Error *error)
{
    Keeping *keeping = context;

    keeping->key = record->key;
    return control_retry(keep_for_tenant, keeping, error);
}

/* A migration that is still open keeps the new default from starting. */
Status tenant_cuts_keep(Table *table, Span span, Cut cut, Error *error)
{
    Keeping keeping = {table, span, cut};
    Arena arena = {0};
    Status status =
        registry_read(table, registry_key(table, NULL, &arena), &arena, &keeping.defaults, error);

    if (status == STATUS_OK && keeping.defaults.move_entry_count == 0 &&
        table->definition.adopted) {
        status = registry_each(table, visit_record, &keeping, error);
    }
    arena_destroy(&keeping.arena);
    arena_destroy(&arena);
    return status;
}
