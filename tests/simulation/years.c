#include "years.h"

#include "gauge.h"
#include "traffic.h"
#include "world.h"

#include "autopilot/loop/autopilot.h"
#include "catalog/catalog.h"
#include "catalog/open_table.h"
#include "control/record.h"
#include "cql/parser/ddl.h"
#include "rows/read/partition_sizes.h"
#include "rows/read/read.h"
#include "rows/write/write.h"
#include "runtime/log.h"
#include "table/router.h"
#include "table/time_bounds.h"

#include <stdio.h>
#include <stdlib.h>

static struct {
    Process process;
    Table *table;
    Arena arena;
    int64_t rows_written;
    int64_t rows_found;
    uint64_t largest_at_end;
    int64_t registered;
} years;

static void open_table(void)
{
    static const char text[] = "CREATE TABLE events (tenant int, at timestamp, id bigint, "
                               "PRIMARY KEY (tenant, at, id))";
    ProcessSettings settings = {MILLIS_FOREVER, MILLIS_PER_MINUTE, CONSISTENCY_QUORUM, "a server",

                                .reporter.counting = COUNT_AS_SERVED};
    Ddl ddl;

    gauge_open();
    MUST(ddl_parse(bytes_of_string(text), (TypeScope){.arena = &years.arena}, &ddl, &world.error));
    Definition definition = {ddl.schema, .width = WIDTH_MONTH, .target = {YEARS_TARGET, MIB}};
    MUST(catalog_prepare(gauge.store, NULL, NULL, &world.error));
    MUST(catalog_create(gauge.store, &definition, &world.error));
    process_init(&years.process, gauge.store, settings);
    MUST(table_open(&years.process, "events", &years.table, &world.error));
    MUST(process_hold_lease(&years.process, &world.error));
}

static const Cell *cells_of(int tenant)
{
    Cell cell = cell_of_integer(&years.arena, sizeof(int32_t), tenant);

    return cells_copy(&years.arena, &cell, 1);
}

static void write_row(int tenant, Instant at)
{
    Cell row[] = {cell_of_bigint(&years.arena, at),
                  cell_of_bigint(&years.arena, years.rows_written++)};
    Write write = {cells_of(tenant), row, clock_write_time(), TTL_NONE};

    MUST(table_write(years.table, &write, 1, &world.error));
}

static void run_moves(void)
{
    MoveWorkerSettings settings = move_worker_default_settings(gauge.store);
    Moves moves;

    MUST(moves_read(gauge.store, false, &years.arena, &moves, &world.error));
    for (size_t i = 0; i < moves.count; i++) {
        Move *move = &moves.items[i];

        if (!move_is_at_rest(move)) {
            MUST(move_worker_run(years.table, move->id, &settings, &years.arena, move,
                                 &world.error));
        }
    }
}

static Status add_partition(void *context, const Cell *tenant, const PartitionSize *partition,
                            Error *error)
{
    (void)context;
    (void)tenant;
    (void)error;
    years.rows_found += (int64_t)partition->size.rows;
    years.largest_at_end = MAX_OF(years.largest_at_end, partition->size.rows);
    return STATUS_OK;
}

static Status add_record(void *context, const ControlRecord *record, Error *error)
{
    (void)context;
    (void)record;
    (void)error;
    years.registered++;
    return STATUS_OK;
}

/* Each cut that the tenant's time has had, in order. */
static json_t *list_cuts(int tenant)
{
    json_t *cuts = json_array();
    Cut last = {0};
    Route route;

    MUST(route_look_up(years.table, cells_of(tenant), &years.arena, &route, &world.error));
    for (size_t i = 0; i < route.layout.count; i++) {
        if (!cuts_equal(last, route.layout.segments[i].cut)) {
            last = route.layout.segments[i].cut;
            json_array_append_new(cuts, json_string(cut_name(last).text));
        }
    }
    return cuts;
}

static uint64_t count_reads_of_year(int tenant)
{
    Span year = {clock_wall_millis() - 365 * MILLIS_PER_DAY, clock_wall_millis()};
    Read read = {cells_of(tenant), bounds_of_span(years.table, year, &years.arena)};
    Cursor cursor = {NULL, NO_LIMIT};
    Rows rows;

    gauge.scans = 0;
    MUST(table_read(years.table, &read, 100000, &cursor, &years.arena, &rows, &world.error));
    REQUIRE(cursor.remaining == 0);
    return gauge.scans;
}

static void report(int tenant_count)
{
    json_t *cuts = json_array();
    uint64_t most_reads = 0;

    for (int tenant = 0; tenant < tenant_count; tenant++) {
        arena_rewind(&years.arena);
        json_array_append_new(cuts, list_cuts(tenant));
        MUST(
            partition_sizes_each(years.table, cells_of(tenant), add_partition, NULL, &world.error));
        if (tenant >= tenant_count / 10) {
            uint64_t reads = count_reads_of_year(tenant);

            most_reads = MAX_OF(most_reads, reads);
        }
    }
    MUST(registry_each(years.table, add_record, NULL, &world.error));

    json_t *object = json_pack(
        "{s:i, s:I, s:I, s:i, s:I, s:I, s:I, s:o}",
        /* clang-format off */
        "target", YEARS_TARGET,
        "rows_written", (json_int_t)years.rows_written,
        "rows_found", (json_int_t)years.rows_found,
        "largest_ever", (int)gauge.most_rows,
        "largest_at_end", (json_int_t)years.largest_at_end,
        "registered", (json_int_t)years.registered,
        "reads_of_a_small_year", (json_int_t)most_reads,
        "cuts", cuts
        /* clang-format on */
    );
    json_dumpf(object, stdout, 0);
    json_decref(object);
}

void years_run(void *tenant_count)
{
    log_enable();
    open_table();
    traffic_open(*(int *)tenant_count);

    Autopilot *autopilot = autopilot_new(
        &years.process, (AutopilotSettings){true, .hot_rate = DEFAULT_HOT_RATE}, NULL);
    while (clock_steady() < YEARS_DAYS * MILLIS_PER_DAY) {
        arena_rewind(&years.arena);
        traffic_step(write_row);
        reporter_flush(years.process.reporter);
        MUST(autopilot_run_round(autopilot, &world.error));
        run_moves();
    }
    autopilot_free(autopilot);
    report(*(int *)tenant_count);

    process_leave(&years.process);
    table_close(years.table);
    arena_destroy(&years.arena);
    traffic_close();
    gauge_close();
}
