/*
 * Counts what a node writes into each bucket, and tells the autopilot in the background. The calls
 * that count never yield and never fail, and each does nothing for a NULL meter.
 */
#ifndef PAIL_TABLE_METER_H
#define PAIL_TABLE_METER_H

#include "table/notice.h"

typedef struct Table Table;
typedef struct Meter Meter;

typedef enum Counting {
    COUNT_NOTHING,
    COUNT_AS_LOADED, /* for a command: what it writes says nothing of a tenant's pace */
    COUNT_AS_SERVED,
} Counting;

/* Another way than the store for the notices of reads. Any thread may call it. */
typedef struct Courier {
    /* Copies the notice. False if it cannot take it. Does not yield. */
    bool (*carry)(void *context, const Notice *notice);
    void *context;
} Courier;

typedef struct MeterSettings {
    Counting counting;
    Size wide_read; /* 0 stands for the table's target */
    Courier courier;
} MeterSettings;

/* NULL if nothing is to be counted. */
Meter *meter_new(Store *store, MeterSettings settings);

/* Posts what is waiting. These two may yield. */
void meter_flush(Meter *meter);
void meter_free(Meter *meter);

/* The rows are one tenant's, and all go into the bucket. A delete counts as a row. */
void meter_count_rows(Meter *meter, const Table *table, const Bucket *bucket, const Write *rows,
                      size_t count, bool are_copies);

/* One read, in all its pages, had scanned `before` of the bucket and has now scanned `after`. */
void meter_count_scan(Meter *meter, const Table *table, const Cell *tenant, const Bucket *bucket,
                      Size before, Size after);

void meter_count_delete(Meter *meter, const Table *table, const Cell *tenant, Span span);

#endif
