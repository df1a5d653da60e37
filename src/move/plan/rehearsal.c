#include "move/plan/rehearsal.h"

#include "move/record/move.h"

#include <xxhash.h>

enum { MOST_OBJECTIONS = 500, MOST_OF_ONE_CAUSE = 10 };

Status rehearsal_lasts(Store *store, const Definition *definition, bool *lasts, Error *error)
{
    ScopedArena arena = {0};
    Moves moves = {0};

    *lasts = definition->adopted && !definition->has_left_origin;
    TRY(*lasts ? moves_read(store, false, &arena, &moves, error) : STATUS_OK);
    for (size_t i = 0; i < moves.count; i++) {
        *lasts &= strcmp(moves.items[i].table_id, definition->id) != 0 ||
                  moves.items[i].phase == PHASE_ROLLED_BACK;
    }
    return STATUS_OK;
}

static Status record(Store *store, const char *scope, Objection objection, Arena *arena,
                     Error *error)
{
    Cell cause =
        cell_of_bigint(arena, (int64_t)XXH3_64bits(objection.cause, strlen(objection.cause)));
    Buffer joined = {0};
    size_t alike = 0;

    buffer_add(&joined, cause);
    buffer_add_integer(&joined, sizeof(uint64_t),
                       XXH3_64bits(objection.statement, strlen(objection.statement)));

    Bytes key = buffer_finish(&joined, arena);
    ControlPage page;

    TRY(store_control_scan(store, scope, CELL_NULL, arena, &page, error));
    for (size_t i = 0; i < page.count; i++) {
        alike += bytes_start_with(page.records[i].key, cause);
        if (bytes_equal(page.records[i].key, key) || alike == MOST_OF_ONE_CAUSE ||
            page.count >= MOST_OBJECTIONS) {
            return STATUS_OK;
        }
    }

    json_t *object = memory_check(json_object());
    field_set_string(object, "cause", objection.cause);
    field_set_string(object, "statement", objection.statement);
    return control_write(store, scope, key, object, &(int64_t){0}, error);
}

Status rehearsal_record(Store *store, const char *table_id, Objection objection, Error *error)
{
    ScopedArena arena = {0};
    Status status =
        record(store, definition_objections_scope(table_id, &arena), objection, &arena, error);

    return status == STATUS_CONFLICT ? STATUS_OK : status;
}

Status rehearsal_list(Store *store, const Definition *definition, Arena *arena,
                      Objection **objections, size_t *count, Error *error)
{
    ControlPage page = {0};
    bool lasts;

    TRY(rehearsal_lasts(store, definition, &lasts, error));
    if (lasts) {
        TRY(store_control_scan(store, definition_objections_scope(definition->id, arena), CELL_NULL,
                               arena, &page, error));
    }
    *count = page.count;
    *objections = ARENA_ARRAY(arena, Objection, page.count);
    for (size_t i = 0; i < page.count; i++) {
        Fields fields = {.arena = arena};
        Objection *objection = &(*objections)[i];

        TRY(control_decode(&page.records[i], &fields.object, error));
        *objection =
            (Objection){field_string(&fields, "cause"), field_string(&fields, "statement")};
        json_decref(fields.object);
        if (objection->cause == NULL || objection->statement == NULL) {
            return CONTROL_DAMAGED(error, "a refused statement");
        }
    }
    return STATUS_OK;
}
