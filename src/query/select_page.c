/*
 * Rows are taken from one tenant after another, and from a tenant's ranges in turn. While tenants
 * turn out to be small, the first rows of more and more of them are read at once. Each read is a
 * request of its own, so a long count or scan holds no move up.
 */
#include "query/select_page.h"

#include "cql/types/token.h"
#include "query/key_selection.h"
#include "query/result.h"
#include "rows/read/read.h"
#include "table/tenants.h"

enum { LARGEST_READ = 5000, SMALLEST_SIEVED_READ = 500, WIDEST_WAVE = 64, HEAD_START_ROWS = 64 };

/* A tenant that waits its turn, and the first rows of its first range once they are read. */
typedef struct HeadStart {
    Read read;
    Cursor cursor;
    Rows rows;
} HeadStart;

typedef struct Fetcher {
    const Select *select;
    Fetch *fetch;
    Arena *arena;
    KeySelection selection;
    Projection projection;
    Result result;
    uint64_t limit;
    uint64_t tenant_limit;
    uint64_t page_size;
    PagingState place; /* of the last row taken */
    Buffer resume;     /* a key that outlasts the scratch arena */
    bool is_done;

    Arena wave_arena;
    HeadStart *wave;
    size_t wave_count;
    size_t wave_width;
} Fetcher;

static uint64_t left_of(uint64_t limit, uint64_t taken)
{
    return limit > taken ? limit - taken : 0;
}

static uint64_t rows_wanted(const Fetcher *fetcher)
{
    uint64_t of_statement = left_of(fetcher->limit, fetcher->place.taken);
    uint64_t of_tenant = left_of(fetcher->tenant_limit, fetcher->place.taken_of_tenant);
    uint64_t of_page = left_of(fetcher->page_size, fetcher->result.count);
    uint64_t wanted = MIN_OF(of_statement, of_tenant);

    return fetcher->is_done ? 0 : MIN_OF(wanted, of_page);
}

static bool is_at_last_tenant(const Fetcher *fetcher)
{
    Keys named = fetcher->selection.tenants;

    return named.count > 0 && cells_equal(named.items[named.count - 1], fetcher->place.tenant,
                                          fetcher->select->table->schema->partition_count);
}

/* As in the database, a full page is followed by another unless a limit ends the result. */
static Status take_row(Fetcher *fetcher, Row row, Error *error)
{
    PagingState *place = &fetcher->place;

    TRY(result_add(&fetcher->result, place->tenant, row, error));

    size_t size = fetcher->fetch->rows->size;

    place->taken++;
    place->taken_of_tenant++;

    if (place->taken == fetcher->limit ||
        (place->taken_of_tenant == fetcher->tenant_limit && is_at_last_tenant(fetcher))) {
        fetcher->is_done = true;
    } else if (fetcher->result.count == fetcher->page_size ||
               (fetcher->page_size != NO_LIMIT && size >= LARGEST_PAGE)) {
        place->key = row;
        fetcher->fetch->paging_state =
            paging_state_encode(fetcher->select->table->schema, place, fetcher->arena);
        fetcher->is_done = true;
    } else if (size > LARGEST_UNPAGED_RESULT) {
        return MISUSE(error, "the result takes more than %d MiB: read it in pages",
                      LARGEST_UNPAGED_RESULT / MIB);
    }
    return STATUS_OK;
}

static Row rewind_past(Fetcher *fetcher, Row key)
{
    size_t size = fetcher->select->table->schema->clustering_count;

    if (key == NULL) {
        arena_rewind(fetcher->fetch->scratch);
        return NULL;
    }

    Buffer packed = {0};

    cells_pack(&packed, key, size);
    buffer_destroy(&fetcher->resume);
    fetcher->resume = packed;
    arena_rewind(fetcher->fetch->scratch);

    Reader reader = reader_of(buffer_bytes(&packed));

    return cells_unpack(&reader, fetcher->fetch->scratch, size);
}

static Status take_rows(Fetcher *fetcher, const Rows *rows, Error *error)
{
    fetcher->place.scanned = rows->scanned;
    for (size_t i = 0; i < rows->count && rows_wanted(fetcher) > 0; i++) {
        if (key_selection_admits_row(&fetcher->selection, rows->rows[i])) {
            TRY(take_row(fetcher, rows->rows[i], error));
        }
    }
    return *fetcher->fetch->is_abandoned ? FAIL(error, "the client has gone") : STATUS_OK;
}

static Status read_range(Fetcher *fetcher, const Read *read, Cursor cursor, Error *error)
{
    while (cursor.remaining > 0 && rows_wanted(fetcher) > 0) {
        uint64_t wanted = rows_wanted(fetcher);
        Rows rows;

        wanted = MAX_OF(wanted, fetcher->selection.key_filter_count > 0 ? SMALLEST_SIEVED_READ : 1);
        cursor.after = rewind_past(fetcher, cursor.after);
        TRY(table_read(fetcher->select->table, read, MIN_OF(wanted, LARGEST_READ), &cursor,
                       fetcher->fetch->scratch, &rows, error));
        TRY(take_rows(fetcher, &rows, error));
    }
    return STATUS_OK;
}

static Read make_read(const Fetcher *fetcher, const Cell *tenant, size_t range)
{
    const Select *select = fetcher->select;
    Ranges ranges = fetcher->selection.ranges;

    return (Read){
        .tenant = tenant,
        .range = ranges.items[select->reverse ? ranges.count - 1 - range : range],
        .reverse = select->reverse,
        .reference =
            select->table->definition.references_filled ? fetcher->selection.reference : CELL_NULL,
        .consistency = fetcher->fetch->consistency,
        .projection = &fetcher->projection,
    };
}

/* Goes on from `first` in the first range, and from `after` in the others. */
static Status read_tenant(Fetcher *fetcher, const Cell *tenant, Cursor first, Row after,
                          Error *error)
{
    fetcher->place.tenant = tenant;
    for (size_t i = 0; i < fetcher->selection.ranges.count; i++) {
        Read read = make_read(fetcher, tenant, i);

        TRY(read_range(fetcher, &read, i == 0 ? first : (Cursor){after, NO_LIMIT}, error));
    }
    return STATUS_OK;
}

static Status read_head(void *argument, size_t index, Error *error)
{
    Fetcher *fetcher = argument;
    HeadStart *head = &fetcher->wave[index];

    return table_read(fetcher->select->table, &head->read,
                      MIN_OF(fetcher->tenant_limit, HEAD_START_ROWS), &head->cursor,
                      &fetcher->wave_arena, &head->rows, error);
}

static Status read_wave(Fetcher *fetcher, Error *error)
{
    size_t count = fetcher->wave_count;
    uint64_t taken = fetcher->place.taken;

    TRY(count > 1 ? tasks_run(count, count, read_head, fetcher, error) : STATUS_OK);
    for (size_t i = 0; i < count && !fetcher->is_done; i++) {
        const HeadStart *head = &fetcher->wave[i];

        fetcher->place.tenant = head->read.tenant;
        fetcher->place.taken_of_tenant = 0;
        TRY(take_rows(fetcher, &head->rows, error));
        TRY(read_tenant(fetcher, head->read.tenant, head->cursor, NULL, error));
    }

    bool were_small = fetcher->place.taken - taken < count * HEAD_START_ROWS;

    fetcher->wave_width = were_small ? MIN_OF(count * 4, WIDEST_WAVE) : 1;
    fetcher->wave = NULL;
    fetcher->wave_count = 0;
    arena_rewind(&fetcher->wave_arena);
    return STATUS_OK;
}

static Status visit_tenant(void *context, const Cell *tenant, Error *error)
{
    Fetcher *fetcher = context;
    Arena *arena = &fetcher->wave_arena;

    if (fetcher->selection.ranges.count == 0 ||
        !key_selection_admits_tenant(&fetcher->selection, tenant)) {
        return STATUS_OK;
    }
    if (fetcher->selection.tenants.count == 1) {
        return read_tenant(fetcher, tenant, (Cursor){NULL, NO_LIMIT}, NULL, error);
    }

    const Cell *copy = cells_copy(arena, tenant, fetcher->select->table->schema->partition_count);
    HeadStart head = {make_read(fetcher, copy, 0), {NULL, NO_LIMIT}};

    ARENA_PUSH(arena, fetcher->wave, fetcher->wave_count, head);
    return fetcher->wave_count >= fetcher->wave_width ? read_wave(fetcher, error) : STATUS_OK;
}

static Bytes position_of(int64_t token, Arena *arena)
{
    Buffer position = {0};

    token_add_position(token, &position);
    return buffer_finish(&position, arena);
}

static Status scan_ring(Fetcher *fetcher, Error *error)
{
    const KeySelection *selection = &fetcher->selection;
    TenantRange range = ALL_TENANTS;

    if (fetcher->is_done || selection->first_token > selection->last_token ||
        selection->last_token == INT64_MIN) {
        return STATUS_OK;
    }
    range.after = fetcher->fetch->start.tenant;
    range.until = &fetcher->is_done;
    range.from = position_of(selection->first_token, fetcher->arena);
    if (selection->last_token != INT64_MAX) {
        range.to = position_of(selection->last_token + 1, fetcher->arena);
    }
    return tenants_each(fetcher->select->table, range, visit_tenant, fetcher, error);
}

/* A paging state only moves a read along: its tenant must be one that the statement reaches. */
static Status find_start(const Fetcher *fetcher, size_t *index, Error *error)
{
    const KeySelection *selection = &fetcher->selection;
    const Cell *tenant = fetcher->fetch->start.tenant;
    size_t size = fetcher->select->table->schema->partition_count;

    while (*index < selection->tenants.count &&
           !cells_equal(selection->tenants.items[*index], tenant, size)) {
        ++*index;
    }
    if ((selection->where->names_tenants && *index == selection->tenants.count) ||
        !key_selection_admits_tenant(selection, tenant)) {
        error_set(error, "Invalid value for the paging state: it belongs to another statement");
        return error_give_code(error, SERVER_PROTOCOL);
    }
    return STATUS_OK;
}

static Status read_tenants(Fetcher *fetcher, Error *error)
{
    const PagingState *start = &fetcher->fetch->start;
    Keys named = fetcher->selection.tenants;
    size_t next = 0;

    if (start->tenant != NULL) {
        TRY(find_start(fetcher, &next, error));
        fetcher->place = *start;
        fetcher->is_done = start->taken >= fetcher->limit;
        TRY(read_tenant(fetcher, start->tenant, (Cursor){start->key, NO_LIMIT, start->scanned},
                        start->key, error));
        next++;
    }
    for (; next < named.count && !fetcher->is_done; next++) {
        TRY(visit_tenant(fetcher, named.items[next], error));
    }
    TRY(fetcher->select->where.names_tenants ? STATUS_OK : scan_ring(fetcher, error));
    return read_wave(fetcher, error);
}

static void bind_projection(Fetcher *fetcher, const Evaluator *evaluator)
{
    const Select *select = fetcher->select;
    Cell *values = ARENA_ARRAY(fetcher->arena, Cell, select->marker_count);

    for (size_t i = 0; i < select->marker_count; i++) {
        values[i] = evaluator->values[select->markers[i]];
    }
    fetcher->projection = select->projection;
    fetcher->projection.selectors.values = values;
    fetcher->projection.selectors.value_count = select->marker_count;
    fetcher->projection.filter = fetcher->selection.filter;
}

/* An aggregate's LIMIT is of its one row, and a sorted result's comes after the sort. */
static Status set_limits(Fetcher *fetcher, const Evaluator *evaluator, uint64_t limit, Error *error)
{
    const Select *select = fetcher->select;
    size_t page_size = fetcher->fetch->page_size;

    if (select->sorts_tenants_together && page_size > 0 &&
        fetcher->selection.tenants.count * fetcher->selection.ranges.count > 0) {
        return MISUSE(error, "Cannot page queries with both ORDER BY and a IN restriction on the "
                             "partition key; you must either remove the ORDER BY or the IN and "
                             "sort client side, or disable paging for this query");
    }
    TRY(evaluate_limit(evaluator, select->dml->partition_limit, &fetcher->tenant_limit, error));
    fetcher->tenant_limit = select->dml->is_distinct ? 1 : fetcher->tenant_limit;
    fetcher->page_size = page_size == 0 || select->is_aggregate ? NO_LIMIT : page_size;
    fetcher->limit = select->is_aggregate || select->sorts_tenants_together ? NO_LIMIT : limit;
    if (select->sorts_tenants_together && !select->is_aggregate) {
        fetcher->tenant_limit = MIN_OF(fetcher->tenant_limit, limit);
    }
    return STATUS_OK;
}

Status fetch_page(const Select *select, const Evaluator *evaluator, Fetch *fetch, Error *error)
{
    Fetcher fetcher = {select, fetch, evaluator->arena, .result = {select, evaluator, fetch->rows}};
    uint64_t limit;

    if (fetch->consistency == CONSISTENCY_ANY) {
        return MISUSE(error, "ANY ConsistencyLevel is only supported for writes");
    }
    TRY(evaluate_limit(evaluator, select->dml->limit, &limit, error));
    TRY(key_selection_resolve(&select->where, evaluator, &fetcher.selection, error));
    TRY(set_limits(&fetcher, evaluator, limit, error));
    bind_projection(&fetcher, evaluator);

    Status status = read_tenants(&fetcher, error);

    if (status == STATUS_OK) {
        status = result_finish(&fetcher.result, limit, error);
    }
    fetch->row_count = fetcher.result.count;
    result_destroy(&fetcher.result);
    buffer_destroy(&fetcher.resume);
    arena_destroy(&fetcher.wave_arena);
    return status;
}
