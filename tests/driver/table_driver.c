/*
 * A long-lived process that tests steer, for what no command offers: write times of their choosing,
 * bounds on whole keys, and single pages. It takes `pail export`'s arguments, and then answers each
 * line of JSON on standard input with one on standard output. Cells travel as hex; null is null,
 * and false is unset.
 */
#include "cli/session.h"
#include "rows/write/erase.h"
#include "rows/write/write.h"

#include <signal.h>
#include <stdio.h>

typedef struct Driver {
    int count;
    char **words;
    Table *table;
    Arena arena;
    char *line;
    size_t line_capacity;
    int exit_status;
} Driver;

static Cell cell_from_json(Driver *driver, json_t *value)
{
    Buffer bytes = {0};

    if (!json_is_string(value)) {
        return json_is_false(value) ? CELL_UNSET : CELL_NULL;
    }
    buffer_add_from_hex(&bytes, bytes_of_string(json_string_value(value)));
    return buffer_finish(&bytes, &driver->arena);
}

static const Cell *cells_from_json(Driver *driver, json_t *array)
{
    Cell *cells = ARENA_ARRAY(&driver->arena, Cell, json_array_size(array));

    for (size_t i = 0; i < json_array_size(array); i++) {
        cells[i] = cell_from_json(driver, json_array_get(array, i));
    }
    return cells;
}

static json_t *cells_to_json(Driver *driver, Row row)
{
    json_t *array = json_array();

    for (size_t i = 0; i < schema_row_size(driver->table->schema); i++) {
        Buffer hex = {0};

        buffer_add_hex(&hex, row[i]);
        const char *text = buffer_finish_string(&hex, &driver->arena);
        json_array_append_new(array, cell_has_value(row[i]) ? json_string(text) : json_null());
    }
    return array;
}

/* A bound is [prefix, after], or null for none. */
static KeyBound bound_from_json(Driver *driver, json_t *bound, KeyBound open)
{
    json_t *prefix = json_array_get(bound, 0);

    if (prefix == NULL) {
        return open;
    }
    return key_bound(driver->table->schema, cells_from_json(driver, prefix),
                     json_array_size(prefix), json_is_true(json_array_get(bound, 1)),
                     &driver->arena);
}

static Read read_from_json(Driver *driver, json_t *request)
{
    KeyRange all = key_range_all();

    return (Read){
        .tenant = cells_from_json(driver, json_object_get(request, "tenant")),
        .range.start = bound_from_json(driver, json_object_get(request, "start"), all.start),
        .range.end = bound_from_json(driver, json_object_get(request, "end"), all.end),
        .reverse = json_is_true(json_object_get(request, "reverse")),
        .reference = cell_from_json(driver, json_object_get(request, "reference")),
    };
}

static int64_t integer_from_json(json_t *object, const char *name, int64_t otherwise)
{
    json_t *value = json_object_get(object, name);

    return json_is_integer(value) ? json_integer_value(value) : otherwise;
}

static Status write_rows(Driver *driver, json_t *rows, Error *error)
{
    size_t count = json_array_size(rows);
    Write *writes = ARENA_ARRAY(&driver->arena, Write, count);

    for (size_t i = 0; i < count; i++) {
        json_t *row = json_array_get(rows, i);
        json_t *tenant = json_object_get(row, "tenant");
        bool same =
            i > 0 && json_equal(tenant, json_object_get(json_array_get(rows, i - 1), "tenant"));

        writes[i] = (Write){
            .partition = same ? writes[i - 1].partition : cells_from_json(driver, tenant),
            .row = cells_from_json(driver, json_object_get(row, "cells")),
            .timestamp = integer_from_json(row, "timestamp", clock_write_time()),
            .ttl = (int32_t)integer_from_json(row, "ttl", TTL_DEFAULT),
        };
    }
    return table_write(driver->table, writes, count, error);
}

static Status read_page(Driver *driver, json_t *request, json_t *answer, Error *error)
{
    const Schema *schema = driver->table->schema;
    const char *typed = json_string_value(json_object_get(request, "cursor"));
    Read read = read_from_json(driver, request);
    Cursor cursor = {.remaining = (uint64_t)integer_from_json(request, "limit", -1)};
    Rows rows;

    if (typed != NULL) {
        TRY(cursor_decode(schema, bytes_of_string(typed), &driver->arena, &cursor, error));
    }
    TRY(table_read(driver->table, &read, (size_t)integer_from_json(request, "page_size", 1000),
                   &cursor, &driver->arena, &rows, error));

    json_t *list = json_array();
    for (size_t i = 0; i < rows.count; i++) {
        json_array_append_new(list, cells_to_json(driver, rows.rows[i]));
    }
    json_object_set_new(answer, "rows", list);
    if (cursor.remaining > 0) {
        json_object_set_new(answer, "cursor",
                            json_string(cursor_encode(schema, cursor, &driver->arena)));
    }
    return STATUS_OK;
}

static Status serve(Driver *driver, json_t *request, json_t *answer, Error *error)
{
    if (json_object_get(request, "write") != NULL) {
        return write_rows(driver, json_object_get(request, "write"), error);
    }
    if (json_object_get(request, "erase_at") != NULL) {
        Read selection = read_from_json(driver, request);

        return table_erase(driver->table, &selection, integer_from_json(request, "erase_at", 0),
                           error);
    }
    return read_page(driver, request, answer, error);
}

/* Every scan passes through here, so that tests can see what a read cost. */
static const RowStore *real_rows;
static json_int_t scan_count;

static Status counted_scan(Store *store, const Scan *scan, Arena *arena, Page *page, Error *error)
{
    scan_count++;
    return real_rows->scan(store, scan, arena, page, error);
}

static Status read_line(void *argument, Error *error)
{
    Driver *driver = argument;
    bool ended = getline(&driver->line, &driver->line_capacity, stdin) < 0;

    return ended ? FAIL(error, "no more requests") : STATUS_OK;
}

static void serve_requests(Driver *driver)
{
    Task reading = {0};
    Error error;

    for (;;) {
        task_start_on_thread(&reading, read_line, driver);
        if (task_await(&reading, &error) != STATUS_OK) {
            return;
        }

        json_t *request = json_loads(driver->line, 0, NULL);
        json_t *answer = json_object();

        scan_count = 0;
        if (serve(driver, request, answer, &error) != STATUS_OK) {
            json_object_set_new(answer, "error", json_string(error.message));
        }
        json_object_set_new(answer, "scans", json_integer(scan_count));
        json_dumpf(answer, stdout, JSON_COMPACT);
        putchar('\n');
        fflush(stdout);
        json_decref(request);
        json_decref(answer);
        arena_rewind(&driver->arena);
    }
}

static void run(void *argument)
{
    Driver *driver = argument;
    Session session = {0};
    RowStore rows;
    Error error;

    if (arguments_parse(driver->count, driver->words, &session.arena, &session.arguments, &error) !=
            STATUS_OK ||
        session_open_table(&session, &error) != STATUS_OK) {
        fprintf(stderr, "%s\n", error.message);
        driver->exit_status = EXIT_FAILURE;
    } else {
        real_rows = session.store->rows;
        rows = *real_rows;
        rows.scan = counted_scan;
        session.store->rows = &rows;
        driver->table = session.table;
        serve_requests(driver);
    }
    session_close(&session);
    arena_destroy(&driver->arena);
    free(driver->line);
}

int main(int count, char **words)
{
    Driver driver = {.count = count, .words = words};

    signal(SIGPIPE, SIG_IGN);
    loop_run(run, &driver);
    return driver.exit_status;
}
