/* pail export, latest and find: three spellings of one read. */
#include "bulk/export/row_order.h"
#include "cli/command.h"
#include "cli/listing.h"
#include "cli/option_values.h"
#include "cli/selection.h"
#include "cli/terminal.h"
#include "rows/read/stream.h"
#include "runtime/file.h"

enum { DEFAULT_LATEST = 50, MANIFEST_FORMAT = 1 };

/* How the commands differ. */
typedef struct Habits {
    bool needs_tenant;
    Format format;
    RowOrder order;
    uint64_t limit;
    const char *reference;
} Habits;

typedef struct Reading {
    Session *session;
    Format format;
    uint64_t row_count;
    bool shows_progress;
    uint64_t page_size;
    Row page_end;
} Reading;

static Status print_rows(void *context, const Cell *tenant, const Rows *rows, Error *error)
{
    Reading *reading = context;
    Session *session = reading->session;

    for (size_t i = 0; i < rows->count; i++) {
        TRY(printer_add_row(session->printer, tenant, rows->rows[i], error));
        TRY(output_pass(session->output, error));
    }

    reading->row_count += rows->count;
    if (reading->row_count == reading->page_size) {
        reading->page_end = cells_copy(&session->arena, rows->rows[rows->count - 1],
                                       session->table->schema->clustering_count);
    }
    if (reading->shows_progress) {
        terminal_show_progress(&(Progress){.activity = "exporting", .rows = reading->row_count});
    }
    return STATUS_OK;
}

static Status start_listing(Reading *reading, Error *error)
{
    Session *session = reading->session;
    const Schema *schema = session->table->schema;
    const char *path = session_option(session, OPTION_OUTPUT);

    if (path != NULL && file_is_same(path, session_database(session))) {
        return MISUSE(error, "--output would overwrite the database");
    }
    reading->shows_progress = path != NULL;
    return listing_start_rows(session, schema, reading->format, error);
}

static json_t *json_of_words(Words words)
{
    json_t *array = json_array();

    for (size_t i = 0; i < words.count; i++) {
        json_array_append_new(array, json_string(words.items[i]));
    }
    return array;
}

static Status finish_listing(const Reading *reading, const Cursor *start, Error *error)
{
    Session *session = reading->session;
    Words tenant = session->arguments.values[OPTION_TENANT];
    json_t *manifest = memory_check(json_pack(
        "{s:i, s:s, s:o?, s:o, s:o, s:o?, s:s, s:s, s:I}",
        /* clang-format off */
        "manifest", MANIFEST_FORMAT,
        "table", session->table->name,
        "tenant", tenant.count > 0 ? json_of_words(tenant) : NULL,
        "from", selection_moment_as_json(session, OPTION_FROM),
        "to", selection_moment_as_json(session, OPTION_TO),
        "limit", start->remaining != NO_LIMIT ? json_integer((json_int_t)start->remaining) : NULL,
        "exported_at", selection_show_instant(clock_wall_millis(), &session->arena),
        "format", listing_format_name(reading->format),
        "rows", (json_int_t)reading->row_count
        /* clang-format on */
        ));
    Status status = listing_finish(session, manifest, error);

    json_decref(manifest);
    return status;
}

static Status read_paging_options(Reading *reading, const Read *read, Cursor *cursor, Error *error)
{
    Session *session = reading->session;
    const char *typed = session_option(session, OPTION_CURSOR);

    TRY(option_count(&session->arguments, OPTION_LIMIT, 0, INT64_MAX, &cursor->remaining, error));
    TRY(option_count(&session->arguments, OPTION_PAGE_SIZE, 1, INT64_MAX, &reading->page_size,
                     error));
    if (typed == NULL && reading->page_size == NO_LIMIT) {
        return STATUS_OK;
    }
    if (read->tenant == NULL || session_option(session, OPTION_OUTPUT) != NULL) {
        return MISUSE(error, "--page-size and --cursor need --tenant, and do not go with --output");
    }
    return typed == NULL ? STATUS_OK
                         : cursor_decode(session->table->schema, bytes_of_string(typed),
                                         &session->arena, cursor, error);
}

static void tell_cursor(const Reading *reading, uint64_t limit)
{
    Session *session = reading->session;
    Cursor next = {reading->page_end, limit == NO_LIMIT ? limit : limit - reading->row_count};

    if (next.after != NULL && next.remaining > 0) {
        const char *text = cursor_encode(session->table->schema, next, &session->arena);

        terminal_tell(arena_printf(&session->arena, "for the next page, add --cursor %s", text));
    }
}

static Status print_selection(Session *session, Habits habits, Error *error)
{
    Reading reading = {.session = session, .page_size = NO_LIMIT};
    Cursor cursor = {.remaining = habits.limit};
    size_t order = habits.order;
    Read read;

    TRY(listing_format(session, habits.format, &reading.format, error));
    TRY(option_choice(&session->arguments, OPTION_ORDER, row_order_names, &order, error));
    TRY(session_open_table(session, error));
    TRY(selection_read(session, habits.needs_tenant, habits.reference, &read, error));
    TRY(read_paging_options(&reading, &read, &cursor, error));
    read.always_shadowed = habits.limit != NO_LIMIT;
    read.reverse = row_order_reverses((RowOrder)order, session->table);

    Cursor page = {cursor.after, MIN_OF(cursor.remaining, reading.page_size)};
    TRY(start_listing(&reading, error));
    TRY(table_stream(session->table, &read, page, print_rows, &reading, error));
    TRY(finish_listing(&reading, &cursor, error));
    tell_cursor(&reading, cursor.remaining);
    return STATUS_OK;
}

#define READ_OPTIONS                                                                               \
    (WITH(TENANT) | RANGE_OPTIONS | LIST_OPTIONS | WITH(LIMIT) | WITH(ORDER) | WITH(PAGE_SIZE) |   \
     WITH(CURSOR))

static Status run_export(Session *session, Error *error)
{
    Habits habits = {.format = FORMAT_CSV, .order = ORDER_OF_TABLE, .limit = NO_LIMIT};

    return print_selection(session, habits, error);
}

const Command export_command = {
    .name = "export",
    .synopsis = "TABLE [--tenant V] [--from T] [--to T]",
    .summary = "print a table, a tenant or a range, as CSV by default",
    .description =
        "Prints rows, tenant by tenant, each in the table's clustering order. What it writes as "
        "CSV\n"
        "or JSON Lines imports to the same table. With --output, FILE.manifest.json gets the "
        "range,\n"
        "the number of rows and the file's SHA-256, and a name that ends in .gz is compressed.",
    .examples = "  pail export events --tenant acme --from 2026-07 --to 2026-08\n"
                "  pail export events --output events.jsonl.gz\n"
                "  pail export events --tenant acme --spreadsheet-safe --output acme.csv",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = READ_OPTIONS | WITH(OUTPUT),
    .run = run_export,
};

static Status run_latest(Session *session, Error *error)
{
    Habits habits = {.needs_tenant = true, .order = ORDER_NEWEST, .limit = DEFAULT_LATEST};

    return print_selection(session, habits, error);
}

const Command latest_command = {
    .name = "latest",
    .synopsis = "TABLE --tenant V [-n 50]",
    .summary = "print a tenant's newest rows",
    .description = "Prints a tenant's newest rows, the newest first, whatever the table's order.\n"
                   "With --order oldest it starts from the other end.",
    .examples = "  pail latest events --tenant acme\n"
                "  pail latest events --tenant acme -n 10 --to 2026-07-01 --format jsonl",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = READ_OPTIONS,
    .run = run_latest,
};

static Status run_find(Session *session, Error *error)
{
    Habits habits = {
        .needs_tenant = true,
        .order = ORDER_OF_TABLE,
        .limit = NO_LIMIT,
        .reference = session_operand(session, 1),
    };

    return print_selection(session, habits, error);
}

const Command find_command = {
    .name = "find",
    .synopsis = "TABLE --tenant V REFERENCE",
    .summary = "print a tenant's rows that have a reference",
    .description =
        "Prints the tenant's rows whose reference column has this value, without knowing\n"
        "their time. Finding none is no failure.",
    .examples = "  pail find events --tenant acme req-20871\n"
                "  pail find events --tenant acme --format csv -- -starts-with-a-dash",
    .fewest_operands = 2,
    .most_operands = 2,
    .options = READ_OPTIONS,
    .run = run_find,
};
