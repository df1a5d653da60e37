/* The checks of pail verify. They run while the table is in use. All may yield. */
#ifndef PAIL_MOVE_AUDIT_H
#define PAIL_MOVE_AUDIT_H

#include "move/findings.h"
#include "move/move.h"
#include "table/tenants.h"

typedef struct Audit {
    Table *table;
    TenantRange range;
    bool repairs;

    /* For stale entries. */
    const Instant *before; /* if not NULL, only those of rows before this are looked into */
    uint64_t max_rate;     /* in entries a second; 0 for any */
} Audit;

/* For a move whose target should be whole: from verifying until it closes. */
bool audit_can_compare(const Move *move);

/* Compares the move's two sides. It mends only what pail's own failed writes may have left. */
Status audit_sides(const Audit *audit, const Move *move, Findings *findings, Error *error);

/*
 * Each of the rest counts what it looked at as rows, and what is wrong as differing or, if it has
 * repaired that, as mended.
 *
 * This looks for partitions that the directory lacks. `unused` are those of no layout.
 */
Status audit_directory(const Audit *audit, Findings *findings, uint64_t *unused, Error *error);

/* Entries whose row is gone, or has another reference. They mislead no search. */
Status audit_stale_entries(const Audit *audit, Findings *findings, Error *error);

/* Rows that a search would miss. */
Status audit_missing_entries(const Audit *audit, Findings *findings, Error *error);

typedef Status PartitionsVisitor(void *context, const PartitionList *list, Error *error);

/* Visits the keys of a relation's partitions in the audit's range, some at a time. */
Status audit_each_partition(const Audit *audit, const Schema *relation, PartitionsVisitor *visit,
                            void *context, Error *error);

#endif
