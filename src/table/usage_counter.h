/*
 * Counts what a process writes to, deletes from and scans of each bucket, for the autopilot. These
 * never yield and never fail, and do nothing in a process that has no reporter.
 */
#ifndef PAIL_TABLE_USAGE_COUNTER_H
#define PAIL_TABLE_USAGE_COUNTER_H

#include "table/table.h"

/* The rows are one tenant's, and all go into the bucket. A delete counts as a row. */
void usage_count_rows(const Table *table, const Bucket *bucket, const Write *rows, size_t count,
                      bool are_copies);

/* One read, in all its pages, had scanned `before` of the bucket and has now scanned `after`. */
void usage_count_scan(const Table *table, const Cell *tenant, const Bucket *bucket, Size before,
                      Size after);

void usage_count_delete(const Table *table, const Cell *tenant, Span span);

#endif
