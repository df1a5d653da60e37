/* One table-wide move takes what follows the default. Each tenant with time of its own gets
 * another. */
#include "custody/archiving.h"

#include "cql/time_format.h"
#include "move/proposal.h"
#include "runtime/fault.h"
#include "table/router.h"
#include "table/walk.h"

static bool is_archived_at(Layout layout, Instant instant, Bucket *bucket)
{
    *bucket = segment_bucket_at(layout_segment_at(layout, instant), instant);
    return bucket->home == HOME_ARCHIVE;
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
    return layout_at_home(layout_clip(layout, span, arena), HOME_ARCHIVE, arena);
}

static Layout choose_source(const Consignment *consignment, Layout layout, Arena *arena)
{
    Layout hot = layout_at_home(layout_clip(layout, consignment->span, arena), HOME_BUCKETS, arena);
    Layout cold = whole_objects(layout, consignment->span, arena);

    if (consignment->kind == MOVE_RESTORE) {
        return cold;
    }
    return consignment->rewrites ? layout_overlay(hot, cold, arena) : hot;
}

static const char *describe(const Consignment *consignment, Arena *arena)
{
    Buffer text = {0};

    buffer_add_string(&text, consignment->kind == MOVE_RESTORE ? "out of the archive"
                                                               : "into the archive");
    if (consignment->span.from != INSTANT_FIRST) {
        buffer_add_string(&text, " from ");
        timestamp_format(consignment->span.from, &text);
    }
    if (consignment->span.to != INSTANT_END) {
        buffer_add_string(&text, " to ");
        timestamp_format(consignment->span.to, &text);
    }
    return buffer_finish_string(&text, arena);
}

/* An archive's widest bucket is a day or more, which every narrower cut divides. */
static Status move_source(Conductor *conductor, const Consignment *consignment, Layout source,
                          Arena *arena, Error *error)
{
    Move move = proposal_begin(conductor->table, consignment->tenant, consignment->kind,
                               describe(consignment, arena), arena);
    Width width;

    TRY(route_usual_width(conductor->table, &width, error));
    move.source = source;
    move.orders.place = consignment->place;
    move.orders.goal.strategy = STRATEGY_FIT;
    move.orders.goal.cut.width =
        consignment->kind == MOVE_ARCHIVE ? MAX_OF(width, WIDTH_DAY) : width;
    return conduct_move(conductor, &move, error);
}

typedef struct Shipment {
    Conductor *conductor;
    Consignment consignment; /* with the tenant whose turn it is */
    Arena arena;
    const Layout *own_time; /* if not NULL, nothing else is taken */
    Layout source;
    bool has_buckets;
} Shipment;

static Status find_source(void *argument, Error *error)
{
    Shipment *shipment = argument;
    Table *table = shipment->conductor->table;
    const Cell *tenant = shipment->consignment.tenant;
    Stop stop = {0};
    Route route;

    TRY(route_for_reading(table, tenant, &shipment->arena, &route, error));
    shipment->source = choose_source(&shipment->consignment, route.layout, &shipment->arena);
    if (shipment->own_time != NULL) {
        shipment->source = layout_within(shipment->source, *shipment->own_time, &shipment->arena);
    }

    Walk walk = {table,
                 tenant,
                 shipment->source,
                 SPAN_ALL,
                 .guessing = GUESS_NEVER,
                 .arena = &shipment->arena};

    TRY(tenant == NULL ? STATUS_OK : walk_next(&walk, &stop, error));
    shipment->has_buckets = stop.segment != NULL;
    return STATUS_OK;
}

static Status ship(Shipment *shipment, Error *error)
{
    const Consignment *consignment = &shipment->consignment;

    TRY(table_run(shipment->conductor->table, find_source, shipment, error));
    if (consignment->tenant != NULL && consignment->kind == MOVE_ARCHIVE &&
        !shipment->has_buckets) {
        return STATUS_OK;
    }
    return move_source(shipment->conductor, consignment, shipment->source, &shipment->arena, error);
}

/* A rewrite of what follows the default has been done by now, and must not be done again. */
static Status ship_own_time(void *context, const ControlRecord *record, Error *error)
{
    Shipment *shipment = context;
    Table *table = shipment->conductor->table;
    Registration own;

    arena_rewind(&shipment->arena);
    shipment->consignment.tenant = registry_tenant(table, record->key, &shipment->arena);
    TRY(registry_read(table, record->key, &shipment->arena, &own, error));
    shipment->own_time = &own.overrides;

    Status status = shipment->consignment.tenant == NULL ? STATUS_OK : ship(shipment, error);

    shipment->own_time = NULL;
    return status;
}

static bool is_of_kind(const Move *move, const void *consignment)
{
    return move->orders.kind == ((const Consignment *)consignment)->kind;
}

static Status ship_all(Shipment *shipment, Error *error)
{
    Table *table = shipment->conductor->table;

    TRY(ship(shipment, error));
    FAULT_POINT("archive.after_first_move", error);
    if (shipment->consignment.tenant == NULL) {
        TRY(registry_each(table, ship_own_time, shipment, error));
    }
    return table_refresh(table, error); /* a dropped table seems to have nothing left to do */
}

Status archiving_run(Conductor *conductor, const Consignment *consignment, Error *error)
{
    Shipment shipment = {conductor, *consignment};

    TRY(conduct_open_moves(conductor, is_of_kind, consignment, error));

    Status status = ship_all(&shipment, error);

    arena_destroy(&shipment.arena);
    return status;
}

static Status rewrite(Conductor *conductor, const Consignment *consignment, Layout parts,
                      Arena *arena, Error *error)
{
    Layout source = {0};
    Route route;

    TRY(route_look_up(conductor->table, consignment->tenant, arena, &route, error));
    for (size_t i = 0; i < parts.count; i++) {
        source = layout_overlay(source, whole_objects(route.layout, parts.segments[i].span, arena),
                                arena);
    }
    return move_source(conductor, consignment, source, arena, error);
}

Status archiving_rewrite(Conductor *conductor, const Cell *tenant, Layout parts, int64_t place,
                         Error *error)
{
    Consignment consignment = {MOVE_ARCHIVE, tenant, layout_span(parts), place};
    Arena arena = {0};
    Status status = rewrite(conductor, &consignment, parts, &arena, error);

    arena_destroy(&arena);
    return status;
}
