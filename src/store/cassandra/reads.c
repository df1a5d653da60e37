/* Reads a page of a slice, with one SELECT for each of its restrictions. */
#include "cql/types/token.h"
#include "store/cassandra/restriction.h"
#include "store/cassandra/tombstone_scan.h"

enum { SHRINK_FACTOR = 8 };

static void add_stamps(Statement *statement, const char *column)
{
    statement_add(statement, ", WRITETIME(");
    name_render(NULL, column, &statement->text);
    statement_add(statement, "), TTL(");
    name_render(NULL, column, &statement->text);
    statement_add(statement, ")");
}

/* A relation with no column for the marker leaves its two stamps null. */
static size_t reply_width(const Scan *scan)
{
    bool lacks_marker =
        scan->stamped && scan->projection == NULL && scan->slice.relation->marker == NULL;

    return scan_row_size(scan) - (lacks_marker ? 2 : 0);
}

static Row widen(const Scan *scan, Row row, size_t width, Arena *arena)
{
    if (width == scan_row_size(scan)) {
        return row;
    }
    return memcpy(ARENA_ARRAY(arena, Cell, scan_row_size(scan)), row, width * sizeof(Cell));
}

static Query select_query(const Scan *scan, const Restriction *restriction, size_t limit,
                          Arena *arena)
{
    const Schema *relation = scan->slice.relation;
    const Column *columns = schema_row_columns(relation);
    const Projection *projection = scan->projection;
    Clause filter = projection != NULL ? projection->filter : (Clause){0};
    bool is_viewed = projection != NULL && projection->viewed == relation;
    Statement statement = statement_begin(arena, "SELECT ");

    if (projection != NULL) {
        statement_add_columns(&statement, columns, relation->clustering_count);
        statement_add_clause(&statement, projection->selectors);
    } else {
        statement_add_columns(&statement, columns, schema_row_size(relation));
    }
    for (size_t i = relation->clustering_count; scan->stamped && i < schema_row_size(relation);
         i++) {
        add_stamps(&statement, columns[i].name);
    }
    if (scan->stamped && projection == NULL && relation->marker != NULL) {
        add_stamps(&statement, relation->marker);
    }
    statement_add(&statement, " FROM ");
    statement_add_table(&statement, is_viewed ? projection->view : relation);
    restriction_render(&scan->slice, restriction, &statement);
    statement_add_clause(&statement, filter);
    if (scan->reverse || is_viewed) {
        statement_add(&statement, " ORDER BY ");
        statement_add_columns(&statement, columns, 1);
        statement_add(&statement, columns[0].descending == scan->reverse ? " ASC" : " DESC");
    }
    statement_bind(&statement, " LIMIT ?", cell_of_integer(arena, sizeof(int32_t), (int64_t)limit));
    statement_add(&statement, filter.text.size > 0 ? " ALLOW FILTERING" : "");

    Query query = statement_finish(&statement, scan->consistency);
    query.page_size = limit;
    query.token = token_of_partition(scan->slice.partition, relation->partition_count);
    return query;
}

Status cassandra_read_some(Store *store, Query *query, Arena *arena, Reply *reply, Error *error)
{
    for (;;) {
        Status status = driver_run(cassandra_of(store)->driver, query, arena, reply, error);

        if (reply->error_code == SERVER_READ_FAILURE && query->page_size > 1 &&
            !error_is_tombstone_overflow(error)) {
            query->page_size = (query->page_size + SHRINK_FACTOR - 1) / SHRINK_FACTOR;
            continue;
        }
        if (status != STATUS_OK || reply->row_count > 0 || !cell_has_value(reply->paging_state)) {
            return status;
        }
        query->paging_state = reply->paging_state;
    }
}

static Status read_page(Store *store, const Scan *scan, Arena *arena, Page *page, Error *error)
{
    Restrictions restrictions = restrictions_of(&scan->slice, arena);

    *page = (Page){0};
    for (size_t i = 0; i < restrictions.count && !page->more; i++) {
        size_t index = scan->reverse ? restrictions.count - 1 - i : i;
        size_t wanted = scan->limit - page->count;
        size_t width = reply_width(scan);
        Query query = select_query(scan, &restrictions.items[index], wanted, arena);
        Reply reply;

        TRY(cassandra_read_some(store, &query, arena, &reply, error));
        TRY(reply_check_width(&reply, width, error));
        for (size_t row = 0; row < MIN_OF(reply.row_count, wanted); row++) {
            ARENA_PUSH(arena, page->rows, page->count,
                       widen(scan, reply_row(&reply, row), width, arena));
        }
        page->more = page->count == scan->limit || cell_has_value(reply.paging_state);
    }
    return STATUS_OK;
}

typedef struct PiecewiseScan {
    Store *store;
    const Scan *scan;
    Arena *arena;
    Arena scratch; /* of one piece */
    Page *page;
} PiecewiseScan;

static Status add_piece(void *context, KeyRange range, bool *has_enough, Error *error)
{
    PiecewiseScan *piecewise = context;
    Page *page = piecewise->page;
    Scan scan = *piecewise->scan;
    Page piece;

    scan.slice.range = range;
    scan.limit -= page->count;
    arena_rewind(&piecewise->scratch);
    TRY(read_page(piecewise->store, &scan, &piecewise->scratch, &piece, error));
    for (size_t i = 0; i < piece.count; i++) {
        Row row = cells_copy(piecewise->arena, piece.rows[i], scan_row_size(&scan));

        ARENA_PUSH(piecewise->arena, page->rows, page->count, row);
    }
    *has_enough = page->more = piece.more;
    return STATUS_OK;
}

Status cassandra_scan(Store *store, const Scan *scan, Arena *arena, Page *page, Error *error)
{
    Status status = read_page(store, scan, arena, page, error);

    if (status != STATUS_OK && error_is_tombstone_overflow(error)) {
        PiecewiseScan piecewise = {store, scan, arena, .page = page};

        *page = (Page){0};
        status = tombstone_scan_read(scan->slice.relation, scan->slice.range, scan->reverse,
                                     add_piece, &piecewise, error);
        arena_destroy(&piecewise.scratch);
    }
    return status;
}
