/* Prints the report of pail advise. pail check uses parts of it. */
#ifndef PAIL_CLI_REPORTS_ADVICE_REPORT_H
#define PAIL_CLI_REPORTS_ADVICE_REPORT_H

#include "autopilot/advice/advice.h"

void advice_report_print(const char *subject, const Advice *advice);

/* Says how far the figures can be trusted, unless they are exact. */
void advice_report_print_caveats(const Advice *advice);

/* "in 3d, on 2026-07-08". */
const char *advice_report_when(Instant crossing, Instant now, Arena *arena);

#endif
