#include "network.h"

#include "runtime/fault.h"
#include "scheduler.h"
#include "store/sqlite/sqlite_store.h"

enum { PARALLEL_REQUESTS = 4, DEFAULT_DELAY = 2, LONG_DELAY = 40, ODDS_OF_LONG_DELAY = 60 };

Network network;

static void delay(void)
{
    fiber_sleep(chance_below(chance_below(ODDS_OF_LONG_DELAY) == 0 ? LONG_DELAY : DEFAULT_DELAY));
}

/* A request that has been sent arrives even if its process dies meanwhile. */
static Status send_request(Consistency consistency, Error *error)
{
    if (machine_current()->is_dead) {
        fiber_sleep(1);
    }
    FAULT_POINT("store.request", error);
    delay();
    if (consistency == CONSISTENCY_ALL && network.has_replica_down) {
        return WAIT(error, "a replica is down");
    }
    return STATUS_OK;
}

static Status receive(Status status, Error *error)
{
    delay();
    FAULT_POINT("store.reply", error);
    return status;
}

static Status create(Store *store, const Schema *relation, Error *error)
{
    (void)store;
    TRY(send_request(CONSISTENCY_QUORUM, error));
    return receive(store_create(network.database, relation, error), error);
}

static void hide_rows(Page *page)
{
    size_t kept = 0;

    for (size_t i = 0; i < page->count; i++) {
        bool is_cursor = page->more && i + 1 == page->count;

        if (is_cursor || !bytes_equal(page->rows[i][0], network.only_on_one_replica)) {
            page->rows[kept++] = page->rows[i];
        }
    }
    page->count = kept;
}

static Status scan(Store *store, const Scan *wanted, Arena *arena, Page *page, Error *error)
{
    (void)store;
    TRY(send_request(wanted->consistency, error));
    if (network.has_broken_buckets && strstr(wanted->slice.relation->name, "_data") != NULL) {
        return FAIL(error, "the partition cannot be read");
    }
    TRY(store_scan(network.database, wanted, arena, page, error));
    if (cell_has_value(network.only_on_one_replica) && wanted->consistency != CONSISTENCY_ALL) {
        hide_rows(page);
    }
    return receive(STATUS_OK, error);
}

static Status write_rows(Store *store, const Schema *relation, const Write *writes, size_t count,
                         Consistency consistency, Error *error)
{
    (void)store;
    for (size_t i = 0; i < count; i++) {
        TRY(send_request(consistency, error));
        TRY(store_write(network.database, relation, &writes[i], 1, consistency, error));
        network.rows_written += strstr(relation->name, "_data") != NULL;
    }
    return receive(STATUS_OK, error);
}

static Status update_cells(Store *store, const Schema *relation, const CellUpdate *cell_updates,
                           size_t count, Consistency consistency, Error *error)
{
    (void)store;
    for (size_t i = 0; i < count; i++) {
        TRY(send_request(consistency, error));
        TRY(store_update_cells(network.database, relation, &cell_updates[i], 1, consistency,
                               error));
    }
    return receive(STATUS_OK, error);
}

static Status erase(Store *store, const Slice *slices, size_t count, int64_t timestamp,
                    Consistency consistency, Error *error)
{
    (void)store;
    for (size_t i = 0; i < count; i++) {
        TRY(send_request(consistency, error));
        TRY(store_erase(network.database, &slices[i], 1, timestamp, consistency, error));
    }
    return receive(STATUS_OK, error);
}

static Status list_partitions(Store *store, const PartitionQuery *query, Arena *arena,
                              PartitionList *list, Error *error)
{
    (void)store;
    TRY(send_request(query->consistency, error));
    return receive(store_list_partitions(network.database, query, arena, list, error), error);
}

static Status control_get(Store *store, const char *scope, Bytes key, Arena *arena,
                          ControlRecord *record, Error *error)
{
    (void)store;
    TRY(send_request(CONSISTENCY_QUORUM, error));
    return receive(store_control_get(network.database, scope, key, arena, record, error), error);
}

static Status control_scan(Store *store, const char *scope, Cell after, Arena *arena,
                           ControlPage *page, Error *error)
{
    (void)store;
    TRY(send_request(CONSISTENCY_QUORUM, error));
    return receive(store_control_scan(network.database, scope, after, arena, page, error), error);
}

static Status control_swap(Store *store, const char *scope, int64_t expected,
                           const ControlRecord *record, Error *error)
{
    (void)store;
    TRY(send_request(CONSISTENCY_QUORUM, error));
    return receive(store_control_swap(network.database, scope, expected, record, error), error);
}

void network_open(void)
{
    static const ControlStore control = {control_get, control_scan, control_swap};
    static RowStore rows = {
        .create = create,
        .scan = scan,
        .write = write_rows,
        .update_cells = update_cells,
        .erase = erase,
        .list_partitions = list_partitions,
    };
    Error error;

    network = (Network){0};
    /* A file that is missing, and is not to be made, is an empty store in memory. */
    if (sqlite_store_open("/nonexistent/pail.db", false, 0, &network.database, &error) !=
        STATUS_OK) {
        simulation_fail("%s", error.message);
    }
    rows.position = network.database->rows->position;
    network.store = (Store){&rows, &control, .parallelism = PARALLEL_REQUESTS,
                            .defaults = network.database->defaults, .has_notes = true};
}

void network_close(void)
{
    store_close(network.database);
}
