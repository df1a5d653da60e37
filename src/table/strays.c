/*
 * A file is a stray if the record that its name leads to does not name it, and no move is still
 * writing its generation.
 */
#include "table/strays.h"

#include "archive/manifest.h"
#include "table/router.h"
#include "table/tenants.h"

typedef struct Patrol {
    ColdBucket cold; /* of the file being looked at */
    bool lists_unfinished;
    UrlVisitor *visit;
    void *context;
    Arena scratch;
} Patrol;

static bool is_being_written(const Route *route, int64_t generation, Arena *arena)
{
    for (size_t i = 0; i < route->passage_count; i++) {
        const Passage *passage = &route->passages[i];

        if (passage->stage < STAGE_SWITCHED &&
            layout_of_generation(passage->target, generation, arena).count > 0) {
            return true;
        }
    }
    return false;
}

/* The file was seen before the route is read, and the route before the record. */
static Status judge_file(void *context, const char *url, Error *error)
{
    Patrol *patrol = context;
    ColdBucket *cold = &patrol->cold;
    Route route;
    bool is_recorded;

    if (!places_parse_name(url, &cold->bucket)) {
        return STATUS_OK;
    }
    arena_rewind(&patrol->scratch);
    TRY(route_look_up(cold->table, cold->tenant, &patrol->scratch, &route, error));
    if (!patrol->lists_unfinished &&
        is_being_written(&route, cold->bucket.generation, &patrol->scratch)) {
        return STATUS_OK;
    }
    TRY(archives_is_recorded(cold, url, &patrol->scratch, &is_recorded, error));
    return is_recorded ? STATUS_OK : patrol->visit(patrol->context, url, error);
}

Status strays_each(Table *table, const Cell *tenant, bool lists_unfinished, UrlVisitor *visit,
                   void *context, Error *error)
{
    Patrol patrol = {{table, tenant}, lists_unfinished, visit, context};
    Status status = places_each_file(table, tenant, judge_file, &patrol, error);

    arena_destroy(&patrol.scratch);
    return status;
}

/* Whether the object that reads use for this time is there, or none is needed. */
static Status is_covered(ColdBucket cold, Arena *arena, bool *covered, Error *error)
{
    Instant start = cold.bucket.span.from;
    Archived archived = {0};
    Buffer first_byte = {0};
    Route route;

    TRY(route_look_up(cold.table, cold.tenant, arena, &route, error));
    cold.bucket = segment_bucket_at(layout_segment_at(route.layout, start), start);
    if (cold.bucket.home == HOME_ARCHIVE) {
        TRY(archives_find(&cold, arena, &archived, error));
    }
    *covered = archived.object.stem == NULL ||
               vault_get(arena_printf(arena, "%s" OBJECT_SUFFIX, archived.object.stem), 0, 1,
                         &first_byte, error) == STATUS_OK;
    buffer_destroy(&first_byte);
    return STATUS_OK;
}

/* A file that a database restored from a backup does not know may be the only copy. */
static Status remove_stray(void *context, const char *url, Error *error)
{
    ColdBucket *cold = context;
    int64_t last_generation;
    bool covered = false;

    TRY(state_read_counter(cold->table->store, COUNTER_GENERATIONS, &last_generation, error));
    if (!places_parse_name(url, &cold->bucket) || cold->bucket.generation > last_generation) {
        return STATUS_OK;
    }

    Arena arena = {.is_small = true};
    Status status = is_covered(*cold, &arena, &covered, error);

    arena_destroy(&arena);
    return status == STATUS_OK && covered ? vault_remove(url, error) : status;
}

Status strays_remove(Table *table, const Cell *tenant, Error *error)
{
    return strays_each(table, tenant, false, remove_stray, &(ColdBucket){table, tenant}, error);
}

static Status remove_tenant_strays(void *table, const Cell *tenant, Error *error)
{
    return strays_remove(table, tenant, error);
}

Status strays_remove_voided(Table *table, Error *error)
{
    bool has_places;

    TRY(places_has_any(table, &has_places, error));
    if (!has_places) {
        return STATUS_OK;
    }
    TRY(node_read_state(table->node, error));
    return tenants_each(table, ALL_TENANTS, remove_tenant_strays, table, error);
}
