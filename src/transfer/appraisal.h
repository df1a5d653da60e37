/* Advice on a file, as if it were a plain table. */
#ifndef PAIL_TRANSFER_APPRAISAL_H
#define PAIL_TRANSFER_APPRAISAL_H

#include "autopilot/advisor.h"
#include "transfer/import.h"

/*
 * The file's latest row stands for the present. Of the inquest, only the visitor counts. The advice
 * lives in the arena. May yield.
 */
Status appraise_file(const ImportSettings *settings, Inquest inquest, Arena *arena, Advice *advice,
                     Error *error);

#endif
