/*
 * Sends a process's usage reports to the autopilot, in the background. They wait a moment, so that
 * those of one bucket go as one. table/usage_counter.h decides what is worth a report.
 */
#ifndef PAIL_CONTROL_USAGE_REPORTER_H
#define PAIL_CONTROL_USAGE_REPORTER_H

#include "control/usage_report.h"
#include "runtime/task.h"

typedef enum Counting {
    COUNT_NOTHING,
    COUNT_AS_LOADED, /* for a command: what it writes says nothing of a tenant's pace */
    COUNT_AS_SERVED,
} Counting;

/* Another way than the store for the reports of reads. Any thread may call it. */
typedef struct ReportTransport {
    /* Copies the report. False if it cannot take it. Does not yield. */
    bool (*carry)(void *context, const UsageReport *report);
    void *context;
} ReportTransport;

typedef struct ReporterSettings {
    Counting counting;
    Size wide_read; /* 0 stands for the table's target */
    ReportTransport transport;
} ReporterSettings;

typedef struct UsageCounters UsageCounters;

typedef struct ReportQueue {
    Arena arena;
    UsageReports reports;
    uint64_t *hashes; /* of each report's tenant and bucket */
    size_t bytes;
} ReportQueue;

typedef struct UsageReporter {
    Store *store;
    ReporterSettings settings;
    UsageCounters *counters; /* made by usage_counter.c when it first counts, and freed here */
    ReportQueue queue;
    Task sender;
    Signal send_now;
    bool is_urgent;
} UsageReporter;

/* NULL if nothing is to be counted. */
UsageReporter *reporter_new(Store *store, ReporterSettings settings);

/* Both send what is waiting, take NULL, and may yield. */
void reporter_flush(UsageReporter *reporter);
void reporter_free(UsageReporter *reporter);

/* Queues a copy, or adds it to a waiting report that has the same hash. Does not yield. */
void reporter_add(UsageReporter *reporter, UsageReport report, uint64_t hash);

#endif
