#include "gauge.h"

#include "scheduler.h"

#include "store/sqlite/sqlite_store.h"

#include <xxhash.h>

enum { SLOT_COUNT = 1 << 20 };

typedef struct Slot {
    uint64_t hash;
    uint32_t rows;
} Slot;

Gauge gauge;

static const RowStore *real;
static Slot *slots;

static bool holds_data(const Schema *relation)
{
    return strstr(relation->name, "_data") != NULL;
}

static void count_row(const Schema *relation, const Cell *partition)
{
    uint64_t hash = 1;

    for (size_t i = 0; i < relation->partition_count; i++) {
        hash = XXH3_64bits_withSeed(partition[i].data, partition[i].size, hash);
    }

    size_t index = hash % SLOT_COUNT;
    while (slots[index].rows > 0 && slots[index].hash != hash) {
        index = (index + 1) % SLOT_COUNT;
    }
    slots[index] = (Slot){hash, slots[index].rows + 1};
    gauge.most_rows = MAX_OF(gauge.most_rows, slots[index].rows);
}

static Status write_rows(Store *store, const Schema *relation, const Write *writes, size_t count,
                         Consistency consistency, Error *error)
{
    for (size_t i = 0; holds_data(relation) && i < count; i++) {
        count_row(relation, writes[i].partition);
    }
    return real->write(store, relation, writes, count, consistency, error);
}

static Status scan(Store *store, const Scan *wanted, Arena *arena, Page *page, Error *error)
{
    gauge.scans += holds_data(wanted->slice.relation);
    return real->scan(store, wanted, arena, page, error);
}

void gauge_open(void)
{
    static RowStore counting;
    Error error;

    gauge = (Gauge){0};
    slots = memory_new(SLOT_COUNT, sizeof *slots);
    REQUIRE(sqlite_store_open("/nonexistent/pail.db", false, 0, &gauge.store, &error) == STATUS_OK);
    real = gauge.store->rows;
    counting = *real;
    counting.write = write_rows;
    counting.scan = scan;
    gauge.store->rows = &counting;
}

void gauge_close(void)
{
    store_close(gauge.store);
    free(slots);
}
