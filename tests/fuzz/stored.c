/* The input is tried as each of pail's binary formats: cursor, key range, row, plan and report. */
#include "fuzz.h"

#include "autopilot/bucket_usage.h"
#include "control/record.h"
#include "layout/planner.h"
#include "rows/read/cursor.h"
#include "store/sqlite/row_format.h"

static void try_as_keys(Bytes input, Arena *arena)
{
    Schema schema = {.name = "events", .clustering_count = 2};
    Buffer hex = {0};
    Cursor cursor;
    KeyRange range;
    Error error;

    schema_add_column(&schema, arena, "at", type_native(TYPE_TIMESTAMP), true);
    schema_add_column(&schema, arena, "id", type_native(TYPE_DECIMAL), false);
    buffer_add_hex(&hex, input);
    status_ignore(cursor_decode(&schema, buffer_finish(&hex, arena), arena, &cursor, &error));
    status_ignore(cursor_decode(&schema, input, arena, &cursor, &error));
    key_range_unpack(&schema, input, arena, &range);
}

static void try_as_record(Bytes input)
{
    Buffer out = {0};
    Cell row[3];
    bool alive;

    if (record_decode(input, 1, 1, row, NULL, COUNT_OF(row), &alive)) {
        fuzz_require(record_merge(input, input, &out));
        fuzz_require(record_purge(input, 1, 0, &out));
    }
    record_merge(input, bytes_after(input, input.size / 2), &out);
    buffer_destroy(&out);
}

static void try_as_plan(Bytes input)
{
    Planner planner = {.goal = {STRATEGY_FIT, {WIDTH_DAY, 1}, {1, 1}}};
    Buffer out = {0};

    if (planner_unpack(&planner, input)) {
        planner_pack(&planner, &out);
        planner_destroy(&planner);
        fuzz_require(planner_unpack(&planner, buffer_bytes(&out)));
    }
    planner_destroy(&planner);
    buffer_destroy(&out);
}

/* Reports may come from a Kafka topic that others write to. */
static void try_as_reports(Bytes input, Arena *arena)
{
    json_t *object = memory_check(json_object());
    Reader reader = reader_of(input);
    UsageReports reports = {0};
    UsageReports again = {0};

    usage_unpack(&reader);
    field_set_bytes(object, "notices", input);
    reports_from_json(object, arena, &reports);
    json_decref(object);

    object = reports_to_json(reports);
    fuzz_require(reports_from_json(object, arena, &again) && again.count == reports.count);
    json_decref(object);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};

    try_as_keys(bytes_of(data, size), &arena);
    try_as_record(bytes_of(data, size));
    try_as_plan(bytes_of(data, size));
    try_as_reports(bytes_of(data, size), &arena);
    arena_destroy(&arena);
    return 0;
}
