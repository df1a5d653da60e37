/* Advice on a file, as if it were a plain table. */
#ifndef PAIL_BULK_IMPORT_FILE_ADVICE_H
#define PAIL_BULK_IMPORT_FILE_ADVICE_H

#include "autopilot/advice/advisor.h"
#include "bulk/import/import.h"

/*
 * The file's latest row stands for the present. Of the inquest, only the visitor counts. The advice
 * lives in the arena. May yield.
 */
Status file_advice_measure(const ImportSettings *settings, AdviceOptions advice_options,
                           Arena *arena, Advice *advice, Error *error);

#endif
