#include "control/membership.h"

#include "control/record.h"
#include "runtime/task.h"

#include <stdlib.h>
#include <string.h>

/*
 * Every command leaves a tombstone here, and a read fails on too many in one partition. So they
 * are spread out and short-lived. An entry that comes back only costs someone a lease's wait.
 */
enum { GROUP_COUNT = 16, ENTRIES_PER_PAGE = 1000 };

static const char tombstone_life[] = "600";

/* Ends the description. A column of its own could not be added while older processes run. */
static const char format_label[] = ", format ";

enum {
    CELL_ID,
    CELL_HEARTBEAT,
    CELL_VERSION,
    CELL_LEASE,
    CELL_DESCRIPTION,
    CELL_ADDRESS,
    CELL_DATACENTER,
    CELL_COUNT
};

static const Schema *membership_relation(const Store *store, Arena *arena)
{
    Schema *relation = ARENA_NEW(arena, Schema);
    const Type *bigint = type_native(TYPE_BIGINT);

    relation->keyspace = store->control_keyspace;
    relation->name = "pail_nodes";
    relation->partition_count = 1;
    relation->clustering_count = 1;
    schema_add_column(relation, arena, "node_group", bigint, false);
    schema_add_column(relation, arena, "id", bigint, false);
    schema_add_column(relation, arena, "heartbeat", bigint, false);
    schema_add_column(relation, arena, "version", bigint, false);
    schema_add_column(relation, arena, "lease_ms", bigint, false);
    schema_add_column(relation, arena, "description", type_native(TYPE_TEXT), false);
    schema_add_column(relation, arena, "address", type_native(TYPE_TEXT), false);
    schema_add_column(relation, arena, "datacenter", type_native(TYPE_TEXT), false);
    schema_add_option(relation, arena, "gc_grace_seconds", tombstone_life);
    return relation;
}

Status membership_create(Store *store, Error *error)
{
    ScopedArena arena = {0};

    return store_create(store, membership_relation(store, &arena), error);
}

Status membership_write(Store *store, const MembershipEntry *entry, Error *error)
{
    ScopedArena arena = {0};
    Cell group = cell_of_bigint(&arena, entry->id % GROUP_COUNT);
    Cell row[CELL_COUNT] = {
        [CELL_ID] = cell_of_bigint(&arena, entry->id),
        [CELL_HEARTBEAT] = cell_of_bigint(&arena, entry->heartbeat),
        [CELL_VERSION] = cell_of_bigint(&arena, entry->version),
        [CELL_LEASE] = cell_of_bigint(&arena, entry->lease),
        [CELL_DESCRIPTION] = bytes_of_string(
            arena_printf(&arena, "%s%s%d", entry->description, format_label, NEWEST_FORMAT)),
        [CELL_ADDRESS] = entry->address != NULL ? bytes_of_string(entry->address) : CELL_UNSET,
        [CELL_DATACENTER] =
            entry->address != NULL ? bytes_of_string(entry->datacenter) : CELL_UNSET,
    };
    Write write = {&group, row, entry->heartbeat, TTL_NONE};

    return store_write(store, membership_relation(store, &arena), &write, 1, CONSISTENCY_QUORUM,
                       error);
}

Status membership_remove(Store *store, const MembershipEntry *entry, Error *error)
{
    ScopedArena arena = {0};
    const Schema *relation = membership_relation(store, &arena);
    Cell group = cell_of_bigint(&arena, entry->id % GROUP_COUNT);
    Cell id = cell_of_bigint(&arena, entry->id);
    Slice slice = {relation, &group, key_range_of_prefix(relation, &id, 1, &arena)};

    return store_erase(store, &slice, 1, entry->heartbeat, CONSISTENCY_QUORUM, error);
}

typedef struct Reading {
    Store *store;
    const Schema *relation;
    Arena *arena;
    Membership *membership;
} Reading;

static int64_t format_in(const char *description)
{
    const char *label = strrchr(description, format_label[0]);

    if (label == NULL || strncmp(label, format_label, strlen(format_label)) != 0) {
        return FIRST_FORMAT;
    }
    return strtol(label + strlen(format_label), NULL, 10);
}

static Status collect_entries(void *context, const Page *page, Error *error)
{
    Reading *reading = context;

    (void)error;
    for (size_t i = 0; i < page->count; i++) {
        Row row = page->rows[i];
        MembershipEntry entry = {
            .id = cell_integer(row[CELL_ID]),
            .heartbeat = cell_integer(row[CELL_HEARTBEAT]),
            .version = cell_integer(row[CELL_VERSION]),
            .lease = cell_integer(row[CELL_LEASE]),
            .description = arena_string(reading->arena, row[CELL_DESCRIPTION]),
        };

        entry.format = format_in(entry.description);
        if (cell_has_value(row[CELL_ADDRESS])) {
            entry.address = arena_string(reading->arena, row[CELL_ADDRESS]);
            entry.datacenter = arena_string(reading->arena, row[CELL_DATACENTER]);
        }
        ARENA_PUSH(reading->arena, reading->membership->entries, reading->membership->count, entry);
    }
    return STATUS_OK;
}

static Status read_group(void *argument, size_t index, Error *error)
{
    Reading *reading = argument;
    Cell group = cell_of_bigint(reading->arena, (int64_t)index);
    Scan scan = {
        .slice = {reading->relation, &group, key_range_all()},
        .limit = ENTRIES_PER_PAGE,
        .consistency = CONSISTENCY_QUORUM,
    };

    return store_scan_all(reading->store, scan, collect_entries, reading, error);
}

Status membership_read(Store *store, Arena *arena, Membership *membership, Error *error)
{
    Reading reading = {store, membership_relation(store, arena), arena, membership};

    *membership = (Membership){0};
    return tasks_run(GROUP_COUNT, store->parallelism, read_group, &reading, error);
}

const MembershipEntry *membership_find(Membership membership, int64_t id)
{
    for (size_t i = 0; i < membership.count; i++) {
        if (membership.entries[i].id == id) {
            return &membership.entries[i];
        }
    }
    return NULL;
}

bool membership_seems_alive(const MembershipEntry *entry)
{
    return entry != NULL &&
           (clock_wall_micros() - entry->heartbeat) / MICROS_PER_MILLI < entry->lease;
}
