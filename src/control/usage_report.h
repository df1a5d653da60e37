/*
 * A usage report tells the autopilot what a process has written to, deleted from or scanned of one
 * bucket. Reports wait in the store until the autopilot collects them. Losing or repeating one
 * harms no row.
 */
#ifndef PAIL_CONTROL_USAGE_REPORT_H
#define PAIL_CONTROL_USAGE_REPORT_H

#include "control/notes.h"
#include "layout/sizing.h"

/* In one partition, whatever the target. Cassandra fails a read that passes 100,000. */
enum { MOST_TOMBSTONES = 80000 };

typedef enum ReportKind {
    REPORT_LIVE,    /* rows were written that are stamped about now */
    REPORT_LATE,    /* or with another time */
    REPORT_LOADED,  /* by an import or a move, which has planned for them */
    REPORT_READ,    /* one read has scanned this much of the bucket */
    REPORT_DELETED, /* all of the span; there is no bucket, but there may be tombstones */
} ReportKind;

typedef struct UsageReport {
    ReportKind kind;
    Bytes table_id;
    Bytes key; /* the tenant's, in the registry */
    Bucket bucket;
    Size size;
    Span span; /* of the rows' own times */
    Instant noticed_at;
    uint64_t tombstones; /* how many of the size's rows are these */
} UsageReport;

/* REPORT_LIVE or REPORT_LATE, for what an application does to rows of this span. */
ReportKind report_kind_of(Span span, Instant now);

typedef struct UsageReports {
    UsageReport *items;
    size_t count;
} UsageReports;

/* As a note, or a message. */
json_t *reports_to_json(UsageReports reports);

/* Appends them, with their bytes in the arena. Any object is safe here. False if it is damaged. */
bool reports_from_json(json_t *object, Arena *arena, UsageReports *reports);

/* This and the calls below may yield. This adds the reports to those in the store. */
Status reports_post(Store *store, UsageReports reports, Error *error);

/* Takes the oldest out of the store, up to some thousands, and appends them. */
Status reports_collect(Store *store, Arena *arena, UsageReports *reports, Error *error);

/*
 * Keeps only the last 60 minutes that have reports, for a store in which no autopilot collects
 * them.
 */
Status reports_trim(Store *store, Error *error);
Status reports_forget_table(Store *store, const char *table_id, Error *error);

#endif
