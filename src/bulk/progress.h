/* The progress that a long job, such as an import, reports to its caller. */
#ifndef PAIL_BULK_PROGRESS_H
#define PAIL_BULK_PROGRESS_H

#include <stdint.h>

typedef struct Progress {
    const char *activity;
    uint64_t rows;
    uint64_t done;  /* out of `total`, in any unit */
    uint64_t total; /* 0 if it is not known */
} Progress;

typedef void ProgressListener(const Progress *progress);

#endif
