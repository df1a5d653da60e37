/* Prints the summary of an import: the largest partition before and after, and warnings. */
#ifndef PAIL_CLI_REPORTS_IMPORT_REPORT_H
#define PAIL_CLI_REPORTS_IMPORT_REPORT_H

#include "bulk/import/import.h"

/* The figures go to standard output, and warnings to standard error. */
void import_report_print(const char *table, const ImportReport *report);

#endif
