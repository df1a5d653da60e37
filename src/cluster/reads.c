/* Scans of slices, and lists of partitions. */
#include "cluster/restriction.h"
#include "cql/token.h"

enum { PARTITIONS_PER_LIST = 512, SHRINK_FACTOR = 8 };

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
        statement_add(&statement, ", WRITETIME(");
        statement_add_columns(&statement, &columns[i], 1);
        statement_add(&statement, "), TTL(");
        statement_add_columns(&statement, &columns[i], 1);
        statement_add(&statement, ")");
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

/*
 * Reads until a page has rows or is the last: ScyllaDB sends empty pages among tombstones, and
 * Cassandra fails a read that passes too many of them, which a smaller page may avoid.
 */
static Status read_some(Store *store, Query *query, Arena *arena, Reply *reply, Error *error)
{
    for (;;) {
        Status status = client_run(cluster_of(store)->client, query, arena, reply, error);

        if (reply->error_code == SERVER_READ_FAILURE && query->page_size > 1) {
            query->page_size = (query->page_size + SHRINK_FACTOR - 1) / SHRINK_FACTOR;
            continue;
        }
        if (status != STATUS_OK || reply->row_count > 0 || !cell_has_value(reply->paging_state)) {
            return status;
        }
        query->paging_state = reply->paging_state;
    }
}

Status cluster_scan(Store *store, const Scan *scan, Arena *arena, Page *page, Error *error)
{
    Restrictions restrictions = restrictions_of(&scan->slice, arena);

    *page = (Page){0};
    for (size_t i = 0; i < restrictions.count && !page->more; i++) {
        size_t index = scan->reverse ? restrictions.count - 1 - i : i;
        size_t wanted = scan->limit - page->count;
        Query query = select_query(scan, &restrictions.items[index], wanted, arena);
        Reply reply;

        TRY(read_some(store, &query, arena, &reply, error));
        TRY(reply_check_width(&reply, scan_row_size(scan), error));
        for (size_t row = 0; row < MIN_OF(reply.row_count, wanted); row++) {
            ARENA_PUSH(arena, page->rows, page->count, reply_row(&reply, row));
        }
        page->more = page->count == scan->limit || cell_has_value(reply.paging_state);
    }
    return STATUS_OK;
}

/* Keys that share a token are in the order of their bytes. */
void cluster_position(const Schema *relation, const Cell *partition, Buffer *out)
{
    token_add_position(token_of_partition(partition, relation->partition_count), out);
    partition_key_join(partition, relation->partition_count, out);
}

const char *cluster_locate(Store *store, const Schema *relation, const Cell *partition,
                           Arena *arena)
{
    int64_t token = token_of_partition(partition, relation->partition_count);
    const Host *host = topology_host(client_topology(cluster_of(store)->client), token, 0);

    return arena_printf(arena, "%s", address_text(&host->address).text);
}

static void add_token_bound(Statement *statement, const Schema *relation, const char *comparison,
                            Bytes position)
{
    if (position.size > 0) {
        statement_add(statement, statement->value_count == 0 ? " WHERE token(" : " AND token(");
        statement_add_columns(statement, relation->columns, relation->partition_count);
        statement_bind(statement, comparison,
                       cell_of_bigint(statement->arena, token_at_position(position)));
    }
}

Status cluster_list_partitions(Store *store, const PartitionQuery *wanted, Arena *arena,
                               PartitionList *list, Error *error)
{
    const Schema *relation = wanted->relation;
    Statement statement = statement_begin(arena, "SELECT DISTINCT ");
    Reply reply;

    statement_add_columns(&statement, relation->columns, relation->partition_count);
    statement_add(&statement, " FROM ");
    statement_add_table(&statement, relation);
    add_token_bound(&statement, relation, ") >= ?", wanted->from);
    add_token_bound(&statement, relation, ") < ?", wanted->to);

    Query query = statement_finish(&statement, wanted->consistency);
    query.page_size = PARTITIONS_PER_LIST;
    query.paging_state = wanted->resume;
    query.token = token_at_position(wanted->from);
    TRY(read_some(store, &query, arena, &reply, error));
    TRY(reply_check_width(&reply, relation->partition_count, error));

    *list = (PartitionList){.resume = reply.paging_state};
    for (size_t i = 0; i < reply.row_count; i++) {
        ARENA_PUSH(arena, list->keys, list->count, reply_row(&reply, i));
    }
    return STATUS_OK;
}
