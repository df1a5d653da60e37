/* A SQLite store in memory that counts, by itself, what goes into and out of data partitions. */
#ifndef PAIL_SIMULATION_GAUGE_H
#define PAIL_SIMULATION_GAUGE_H

#include "store/store.h"

typedef struct Gauge {
    Store *store;
    uint32_t most_rows; /* that any partition has been given */
    uint64_t scans;
} Gauge;

extern Gauge gauge;

void gauge_open(void);
void gauge_close(void);

#endif
