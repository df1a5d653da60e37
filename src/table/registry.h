/*
 * Registry records: where a tenant differs from the table's default. The changes of that default
 * have a record too, which a NULL tenant stands for.
 */
#ifndef PAIL_TABLE_REGISTRY_H
#define PAIL_TABLE_REGISTRY_H

#include "table/table.h"

enum { REGISTRY_MAX_SLOT_COUNTS = 20 };

typedef struct Registration {
    Layout overrides;
    /* The larger numbers of reference slots that the tenant has had, the oldest first. */
    uint32_t slot_counts[REGISTRY_MAX_SLOT_COUNTS];
    size_t slot_count_count;
    /* A change is under way, so the record must not be cached. See recut.c. */
    bool changing;
    Span fence; /* the time that the change needs to be empty */
    int64_t record_version;
} Registration;

Bytes registry_key(const Table *table, const Cell *tenant, Arena *arena);

/* The rest may yield. A missing record reads as one with nothing in it. */
Status registry_read(Table *table, Bytes key, Arena *arena, Registration *registration,
                     Error *error);

/* A compare-and-set against the record version, which it updates. An empty record is removed. */
Status registry_write(Table *table, Bytes key, Registration *registration, Error *error);

/* Visits the raw records, in no order. */
Status registry_each(Table *table, ControlVisitor *visit, void *context, Error *error);

/* The tenant that a key stands for. It borrows from the key. */
const Cell *registry_tenant(const Table *table, Bytes key, Arena *arena);

Status registry_remove_all(Store *store, const char *table_id, Error *error);

#endif
