/* Gives advice on a file before it is imported, as if its rows were in a plain table. */
#ifndef PAIL_BULK_IMPORT_FILE_ADVICE_H
#define PAIL_BULK_IMPORT_FILE_ADVICE_H

#include "autopilot/advice/advisor.h"
#include "bulk/import/import.h"

/*
 * Treats the file's latest row as the present. Of the options, only the visitor is used. The advice
 * lives in the arena. May yield.
 */
Status file_advice_measure(const ImportSettings *settings, AdviceOptions options, Arena *arena,
                           Advice *advice, Error *error);

#endif
