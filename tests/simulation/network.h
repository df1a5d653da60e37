/*
 * The store as the simulated processes see it: SQLite in memory, behind requests that take time,
 * overtake each other, and apply a batch row by row.
 */
#ifndef PAIL_SIMULATION_NETWORK_H
#define PAIL_SIMULATION_NETWORK_H

#include "store/store.h"

typedef struct Network {
    Store store;
    Store *database; /* answers at once, and never fails */
    bool has_replica_down;
    bool has_broken_buckets;  /* reads of the data relation fail */
    Cell only_on_one_replica; /* rows that start with this cell are seen only at ALL */
    uint64_t rows_written;
} Network;

extern Network network;

void network_open(void);
void network_close(void);

#endif
