/*
 * One table-wide move takes all the time that follows the default layout. Each tenant that has
 * overrides then gets a move of its own.
 */
#include "retention/archiving.h"

#include "cql/text/time_format.h"
#include "move/plan/proposal.h"
#include "rows/index/bucket_iterator.h"
#include "runtime/fault.h"
#include "table/router.h"
#include "table/tenants.h"

static bool is_archived_at(Layout layout, Instant instant, Bucket *bucket)
{
    *bucket = segment_bucket_at(layout_segment_at(layout, instant), instant);
    return bucket->location == LOCATION_ARCHIVE;
}

/* The archived time of every object that the span reaches into. */
static Layout whole_objects(Layout layout, Span span, Arena *arena)
{
    for (Span before = SPAN_NONE;
         !span_is_empty(span) && (before.from != span.from || before.to != span.to);) {
        Bucket bucket;

        before = span;
        if (is_archived_at(layout, before.from, &bucket)) {
            span = span_cover(span, bucket.span);
        }
        if (is_archived_at(layout, before.to - 1, &bucket)) {
            span = span_cover(span, bucket.span);
        }
    }
    return layout_at_location(layout_clip(layout, span, arena), LOCATION_ARCHIVE, arena);
}

static Layout choose_source(const ArchiveRequest *request, Layout layout, Arena *arena)
{
    Layout unarchived =
        layout_at_location(layout_clip(layout, request->span, arena), LOCATION_BUCKETS, arena);
    Layout archived = whole_objects(layout, request->span, arena);

    if (request->kind == MOVE_RESTORE) {
        return archived;
    }
    return request->rewrites ? layout_overlay(unarchived, archived, arena) : unarchived;
}

static const char *describe(const ArchiveRequest *request, Arena *arena)
{
    Buffer text = {0};

    buffer_add_string(&text,
                      request->kind == MOVE_RESTORE ? "out of the archive" : "into the archive");
    if (request->span.from != INSTANT_FIRST) {
        buffer_add_string(&text, " from ");
        timestamp_format(request->span.from, &text);
    }
    if (request->span.to != INSTANT_END) {
        buffer_add_string(&text, " to ");
        timestamp_format(request->span.to, &text);
    }
    return buffer_finish_string(&text, arena);
}

/* An archive's widest bucket is a day or more, which every narrower cut divides. */
static Status move_source(MoveRunner *runner, const ArchiveRequest *request, Layout source,
                          Arena *arena, Error *error)
{
    Move move = proposal_begin(runner->table, request->tenant, request->kind,
                               describe(request, arena), arena);
    Width width;

    TRY(route_default_width(runner->table, &width, error));
    move.source = source;
    move.spec.folder_id = request->folder_id;
    move.spec.goal.strategy = STRATEGY_FIT;
    move.spec.goal.cut.width = request->kind == MOVE_ARCHIVE ? MAX_OF(width, WIDTH_DAY) : width;
    return move_runner_run(runner, &move, error);
}

typedef struct Archiving {
    MoveRunner *runner;
    ArchiveRequest request; /* with the current tenant */
    Arena *arena;
    const Layout *overrides; /* if not NULL, only this time is moved */
    Layout source;
    bool has_buckets;
} Archiving;

static Status find_source(void *argument, Error *error)
{
    Archiving *archiving = argument;
    Table *table = archiving->runner->table;
    const Cell *tenant = archiving->request.tenant;
    LiveBucket live = {0};
    Route route;

    TRY(route_for_reading(table, tenant, archiving->arena, &route, error));
    archiving->source = choose_source(&archiving->request, route.layout, archiving->arena);
    if (archiving->overrides != NULL) {
        archiving->source =
            layout_within(archiving->source, *archiving->overrides, archiving->arena);
    }

    BucketIterator iterator = {table,
                               tenant,
                               archiving->source,
                               SPAN_ALL,
                               .guessing = GUESS_NEVER,
                               .arena = archiving->arena};

    TRY(tenant == NULL ? STATUS_OK : bucket_iterator_next(&iterator, &live, error));
    archiving->has_buckets = live.segment != NULL;
    return STATUS_OK;
}

static Status run_move(Archiving *archiving, Error *error)
{
    const ArchiveRequest *request = &archiving->request;

    TRY(table_run(archiving->runner->table, find_source, archiving, error));
    if (request->tenant != NULL && request->kind == MOVE_ARCHIVE && !archiving->has_buckets) {
        return STATUS_OK;
    }
    return move_source(archiving->runner, request, archiving->source, archiving->arena, error);
}

/* Takes only the tenant's overrides: the table-wide move has already rewritten the rest. */
static Status move_overrides(void *context, const Cell *tenant, Bytes key, Arena *arena,
                             Error *error)
{
    const Archiving *all = context;
    Registration own;
    Archiving archiving = {all->runner, all->request, arena, &own.overrides};

    archiving.request.tenant = tenant;
    TRY(registry_read(all->runner->table, key, arena, &own, error));
    return run_move(&archiving, error);
}

static bool is_of_kind(const Move *move, const void *request)
{
    return move->spec.kind == ((const ArchiveRequest *)request)->kind;
}

Status archiving_run(MoveRunner *runner, const ArchiveRequest *request, Error *error)
{
    Table *table = runner->table;
    ScopedArena arena = {0};
    Archiving archiving = {runner, *request, &arena};

    TRY(move_runner_finish_open(runner, is_of_kind, request, error));
    TRY(run_move(&archiving, error));
    FAULT_POINT("archive.after_first_move", error);
    if (request->tenant == NULL) {
        TRY(tenants_each_registered(table, move_overrides, &archiving, error));
    }
    return table_refresh(table, error); /* a dropped table seems to have nothing left to do */
}

Status archiving_rewrite(MoveRunner *runner, const Cell *tenant, Layout parts, int64_t folder_id,
                         Error *error)
{
    ArchiveRequest request = {MOVE_ARCHIVE, tenant, layout_span(parts), folder_id};
    ScopedArena arena = {0};
    Layout source = {0};
    Route route;

    TRY(route_look_up(runner->table, tenant, &arena, &route, error));
    for (size_t i = 0; i < parts.count; i++) {
        source = layout_overlay(source, whole_objects(route.layout, parts.segments[i].span, &arena),
                                &arena);
    }
    return move_source(runner, &request, source, &arena, error);
}
