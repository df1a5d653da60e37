/*
 * A file is an orphan if the record that its name leads to does not name it, and no move is still
 * writing its generation.
 */
#include "rows/archived/orphan_files.h"

#include "archive/manifest.h"
#include "table/router.h"
#include "table/tenants.h"

typedef struct OrphanSearch {
    ArchivedBucket archived; /* of the file being looked at */
    bool lists_unfinished;
    UrlVisitor *visit;
    void *context;
    Arena scratch;
} OrphanSearch;

static bool is_being_written(const Route *route, int64_t generation, Arena *arena)
{
    for (size_t i = 0; i < route->tenant_move_count; i++) {
        const TenantMove *move = &route->tenant_moves[i];

        if (move->stage < STAGE_SWITCHED &&
            layout_of_generation(move->destination, generation, arena).count > 0) {
            return true;
        }
    }
    return false;
}

/* The file was seen before the route is read, and the route before the record. */
static Status visit_if_orphan(void *context, const char *url, Error *error)
{
    OrphanSearch *search = context;
    ArchivedBucket *archived = &search->archived;
    Route route;
    bool is_recorded;

    if (!archive_folders_parse_name(url, &archived->bucket)) {
        return STATUS_OK;
    }
    arena_rewind(&search->scratch);
    TRY(route_look_up(archived->table, archived->tenant, &search->scratch, &route, error));
    if (!search->lists_unfinished &&
        is_being_written(&route, archived->bucket.generation, &search->scratch)) {
        return STATUS_OK;
    }
    TRY(archive_record_names_file(archived, url, &search->scratch, &is_recorded, error));
    return is_recorded ? STATUS_OK : search->visit(search->context, url, error);
}

Status orphan_files_each(Table *table, const Cell *tenant, bool lists_unfinished, UrlVisitor *visit,
                         void *context, Error *error)
{
    OrphanSearch search = {{table, tenant}, lists_unfinished, visit, context};
    Status status = archive_folders_each_file(table, tenant, visit_if_orphan, &search, error);

    arena_destroy(&search.scratch);
    return status;
}

/* Whether the object that reads use for this time is there, or none is needed. */
static Status is_covered(ArchivedBucket archived, Arena *arena, bool *covered, Error *error)
{
    Instant start = archived.bucket.span.from;
    ArchiveRecord record = {0};
    Buffer first_byte = {0};
    Route route;

    TRY(route_look_up(archived.table, archived.tenant, arena, &route, error));
    archived.bucket = segment_bucket_at(layout_segment_at(route.layout, start), start);
    if (archived.bucket.location == LOCATION_ARCHIVE) {
        TRY(archive_record_find(&archived, arena, &record, error));
    }
    *covered = record.object.stem == NULL ||
               object_store_get(arena_printf(arena, "%s" OBJECT_SUFFIX, record.object.stem), 0, 1,
                                &first_byte, error) == STATUS_OK;
    buffer_destroy(&first_byte);
    return STATUS_OK;
}

/* A file that a database restored from a backup does not know may be the only copy. */
static Status remove_orphan(void *context, const char *url, Error *error)
{
    ArchivedBucket *archived = context;
    int64_t last_generation;
    bool covered = false;

    TRY(control_state_read_counter(archived->table->store, COUNTER_GENERATIONS, &last_generation,
                                   error));
    if (!archive_folders_parse_name(url, &archived->bucket) ||
        archived->bucket.generation > last_generation) {
        return STATUS_OK;
    }

    ScopedArena arena = {.is_small = true};
    Status status = is_covered(*archived, &arena, &covered, error);

    return status == STATUS_OK && covered ? object_store_remove(url, error) : status;
}

Status orphan_files_remove(Table *table, const Cell *tenant, Error *error)
{
    return orphan_files_each(table, tenant, false, remove_orphan, &(ArchivedBucket){table, tenant},
                             error);
}

static Status remove_tenant_orphans(void *table, const Cell *tenant, Error *error)
{
    return orphan_files_remove(table, tenant, error);
}

Status orphan_files_remove_voided(Table *table, Error *error)
{
    bool has_folders;

    TRY(archive_folders_has_any(table, &has_folders, error));
    if (!has_folders) {
        return STATUS_OK;
    }
    TRY(process_read_state(table->process, error));
    return tenants_each(table, ALL_TENANTS, remove_tenant_orphans, table, error);
}
