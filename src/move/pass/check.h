/* The checks of pail verify. They run while the table is in use. All may yield. */
#ifndef PAIL_MOVE_PASS_CHECK_H
#define PAIL_MOVE_PASS_CHECK_H

#include "move/record/findings.h"
#include "move/record/move.h"
#include "table/tenants.h"

typedef struct TableCheck {
    Table *table;
    TenantRange range;
    bool repairs;

    /* For stale entries. */
    const Instant *before; /* if not NULL, only those of rows before this are looked into */
    uint64_t max_rate;     /* in entries a second; 0 for any */
} TableCheck;

/* For a move whose destination should be whole: from verifying until it closes. */
bool check_can_compare(const Move *move);

/* Compares the move's two sides. It mends only what pail's own failed writes may have left. */
Status check_move_sides(const TableCheck *check, const Move *move, Findings *findings,
                        Error *error);

/*
 * Each of the rest counts what it looked at as rows, and what is wrong as differing or, if it has
 * repaired that, as mended.
 *
 * This looks for partitions that the directory lacks. `unused` are those of no layout.
 */
Status check_directory_entries(const TableCheck *check, Findings *findings, uint64_t *unused,
                               Error *error);

/* Entries whose row is gone, or has another reference. They mislead no search. */
Status check_stale_references(const TableCheck *check, Findings *findings, Error *error);

/* Rows that a search would miss. */
Status check_missing_references(const TableCheck *check, Findings *findings, Error *error);

typedef Status PartitionsVisitor(void *context, const PartitionList *list, Error *error);

/* Visits the keys of a relation's partitions in the audit's range, some at a time. */
Status check_each_partition(const TableCheck *check, const Schema *relation,
                            PartitionsVisitor *visit, void *context, Error *error);

#endif
