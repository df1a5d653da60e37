/* How a table's tenants are cut: their widths, buckets and partitions. */
#include "autopilot/stats/timeline.h"
#include "http/access.h"
#include "http/handlers/handlers.h"
#include "http/json.h"
#include "rows/read/partition_sizes.h"
#include "store/cassandra/cassandra.h"
#include "table/registry.h"
#include "table/router.h"
#include "table/tenants.h"

enum { COUNTING_TIME = 1000, MOST_EXAMPLES = 24, MOST_SEGMENTS = 10000 };

static Status add_partition(void *list, const Cell *tenant, const PartitionSize *partition,
                            Error *error)
{
    (void)tenant;
    (void)error;
    json_array_append_new(list, JSON_OBJECT({"bucket", json_string(partition->bucket.text)},
                                            {"part", json_integer(partition->part)},
                                            {"rows", json_of_count(partition->size.rows)},
                                            {"bytes", json_of_count(partition->size.bytes)}));
    return STATUS_OK;
}

Status layouts_partitions(Call *call, Error *error)
{
    const Cell *tenant;

    TRY(access_tenant(call, true, &tenant, error));
    return partition_sizes_each(call->table, tenant, add_partition,
                                call_add_list(call, "partitions"), error);
}

static json_t *json_of_bucket(Call *call, const Cell *tenant, const TimelineBucket *entry)
{
    static const char *const accuracy_names[] = {"counted", "estimated", "unknown"};
    const Bucket *bucket = &entry->bucket;
    const Table *table = call->table;
    Store *store = table->store;
    Label width = segment_width_name(&(Segment){.cut = bucket->cut, .location = bucket->location});
    json_t *processes = json_array();

    for (int shard = 0; shard < bucket->cut.shards && store->has_token_ring; shard++) {
        const Cell *partition =
            table_data_partition(table, tenant, bucket, (uint32_t)shard, &call->arena);
        const char *process = cassandra_locate(store, table_relation(table, bucket->location),
                                               partition, &call->arena);

        json_array_append_new(processes, json_string(process));
    }
    return JSON_OBJECT(
        {"bucket", json_string(bucket_name(bucket).text)},
        {"from", json_of_instant(entry->live.from)}, {"to", json_of_instant(entry->live.to)},
        {"width", json_string(width.text)}, {"shards", json_integer(bucket->cut.shards)},
        {"generation", json_integer(bucket->generation)}, {"rows", json_of_count(entry->size.rows)},
        {"bytes", json_of_count(entry->size.bytes)},
        {"measured", json_string(accuracy_names[entry->accuracy])},
        {"split", json_boolean(entry->is_child)}, {"nodes", processes});
}

Status layouts_buckets(Call *call, Error *error)
{
    json_t *list = call_add_list(call, "buckets");
    Instant before = INSTANT_END;
    const Cell *tenant;
    Timeline timeline;

    TRY(access_tenant(call, true, &tenant, error));
    TRY(parameter_instant(&call->parameters, "to", &before, error));
    TRY(timeline_read(call->table, tenant, before, &call->arena, &timeline, error));
    for (size_t i = timeline.count; i > 0; i--) {
        json_array_append_new(list, json_of_bucket(call, tenant, &timeline.items[i - 1]));
    }
    call_set(call, "earlier",
             timeline.has_earlier ? json_of_instant(timeline.items[timeline.count - 1].live.from)
                                  : json_null());
    return STATUS_OK;
}

typedef struct WidthCount {
    Segment model;
    double tenants;
} WidthCount;

/* A pass over the tenants that have a registry record. */
typedef struct Poll {
    Call *call;
    Route defaults;
    Arena scratch;
    Millis deadline;
    bool is_cut_short;

    json_t *list;
    double tenants;
    double coverage;
    WidthCount *counts; /* the default's first */
    size_t count_count;
} Poll;

static Status add_segments(Poll *poll, const Cell *tenant, bool with_defaults, Error *error)
{
    Table *table = poll->call->table;
    Route route;

    TRY(route_look_up(table, tenant, &poll->scratch, &route, error));
    for (size_t i = 0; i < route.layout.count; i++) {
        const Segment *segment = &route.layout.segments[i];
        const char *setter = segment_setter(segment, poll->defaults.layout);

        if (with_defaults || strcmp(setter, "default") != 0) {
            json_array_append_new(
                poll->list, JSON_OBJECT({"tenant", json_of_tenant(table, tenant)},
                                        {"from", json_of_instant(segment->span.from)},
                                        {"to", json_of_instant(segment->span.to)},
                                        {"width", json_string(segment_width_name(segment).text)},
                                        {"shards", json_integer(segment->cut.shards)},
                                        {"generation", json_integer(segment->generation)},
                                        {"set_by", json_string(setter)}));
        }
    }
    return STATUS_OK;
}

static Status add_record(void *context, const ControlRecord *record, Error *error)
{
    Poll *poll = context;

    arena_rewind(&poll->scratch);

    const Cell *tenant = registry_tenant(poll->call->table, record->key, &poll->scratch);

    poll->is_cut_short = json_array_size(poll->list) >= MOST_SEGMENTS;
    return tenant == NULL || poll->is_cut_short ? STATUS_OK
                                                : add_segments(poll, tenant, false, error);
}

Status layouts_widths(Call *call, Error *error)
{
    Poll poll = {call, .list = call_add_list(call, "widths")};
    const Cell *tenant;

    TRY(access_tenant(call, false, &tenant, error));
    TRY(route_look_up(call->table, NULL, &call->arena, &poll.defaults, error));

    Status status = tenant != NULL ? add_segments(&poll, tenant, true, error)
                                   : registry_each(call->table, add_record, &poll, error);

    call_set(call, "complete", json_boolean(!poll.is_cut_short));
    arena_destroy(&poll.scratch);
    return status;
}

static void count_width(Poll *poll, Layout layout, double tenants)
{
    const Segment *present = layout_segment_at(layout, clock_wall_millis());

    for (size_t i = 0; i < poll->count_count; i++) {
        const Segment *model = &poll->counts[i].model;

        if (model->location == present->location && cuts_equal(model->cut, present->cut)) {
            poll->counts[i].tenants += tenants;
            return;
        }
    }
    ARENA_PUSH(&poll->call->arena, poll->counts, poll->count_count,
               ((WidthCount){*present, tenants}));
}

static Status count_tenant(void *context, const Cell *tenant, Error *error)
{
    Poll *poll = context;
    const Table *table = poll->call->table;

    (void)error;
    poll->tenants++;
    if (json_array_size(poll->list) < MOST_EXAMPLES) {
        json_array_append_new(poll->list, json_of_tenant(table, tenant));
    }
    poll->is_cut_short = clock_steady() > poll->deadline;
    fiber_share();
    return STATUS_OK;
}

static Status count_record(void *context, const ControlRecord *record, Error *error)
{
    Poll *poll = context;
    Table *table = poll->call->table;
    Route route;

    arena_rewind(&poll->scratch);

    const Cell *tenant = registry_tenant(table, record->key, &poll->scratch);

    poll->is_cut_short |= clock_steady() > poll->deadline;
    if (tenant != NULL && clock_steady() <= poll->deadline) {
        TRY(route_look_up(table, tenant, &poll->scratch, &route, error));
        count_width(poll, route.layout, 1);
        poll->counts[0].tenants--;
    }
    fiber_share();
    return STATUS_OK;
}

/* Every tenant is first taken to follow the default, and the registry then names the others. */
static Status count_widths(Poll *poll, Error *error)
{
    Table *table = poll->call->table;
    TenantRange range = ALL_TENANTS;

    range.until = &poll->is_cut_short;
    range.coverage = &poll->coverage;
    TRY(route_look_up(table, NULL, &poll->call->arena, &poll->defaults, error));
    poll->deadline = clock_after(COUNTING_TIME);
    TRY(tenants_each(table, range, count_tenant, poll, error));
    poll->tenants /= poll->coverage;
    count_width(poll, poll->defaults.layout, poll->tenants);
    poll->deadline = clock_after(COUNTING_TIME);
    return registry_each(table, count_record, poll, error);
}

Status layouts_tenants(Call *call, Error *error)
{
    Poll poll = {call, .list = call_add_list(call, "examples"), .coverage = 1};
    json_t *widths = call_add_list(call, "widths");
    Status status = count_widths(&poll, error);

    arena_destroy(&poll.scratch);
    TRY(status);
    for (size_t i = 0; i < poll.count_count; i++) {
        const WidthCount *count = &poll.counts[i];

        if (count->tenants >= 1) {
            json_array_append_new(widths,
                                  json_of_tenants_with(count->model.cut,
                                                       segment_width_name(&count->model).text,
                                                       count->tenants));
        }
    }
    call_set(call, "tenants", json_of_count((uint64_t)poll.tenants));
    call_set(call, "exact", json_boolean(!poll.is_cut_short));
    return STATUS_OK;
}
