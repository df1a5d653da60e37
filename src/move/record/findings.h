/* The counts of a pass over a move's rows: how many it read, mended, and found to differ. */
#ifndef PAIL_MOVE_RECORD_FINDINGS_H
#define PAIL_MOVE_RECORD_FINDINGS_H

#include "control/record.h"
#include "layout/sizing.h"

enum { SHOWN_ROW_SIZE = 320 };

typedef struct Findings {
    Size size;
    uint64_t partitions; /* that were read, with rows or without */
    uint64_t mended;     /* rows that differed, and no longer do */
    uint64_t differing;  /* rows that still do */
    /* Sums of the hashes of the rows compared, each as it was when its comparison ended. */
    uint64_t source_sum;
    uint64_t destination_sum;
    char first[SHOWN_ROW_SIZE]; /* the first row that differs */
} Findings;

void findings_add(Findings *total, const Findings *more);

/* Counts a row that differs. A long description is cut short. */
void findings_add_differing(Findings *findings, const char *row, const char *how);

void findings_to_fields(const Findings *findings, json_t *object);
Findings findings_from_fields(const Fields *fields);

#endif
