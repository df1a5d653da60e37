/* What adopting or migrating a table involves, on standard output. */
#ifndef PAIL_CLI_REPORTS_MIGRATION_PREVIEW_H
#define PAIL_CLI_REPORTS_MIGRATION_PREVIEW_H

#include "cli/session.h"
#include "move/plan/forecast.h"

/* The DDL of the backing tables, and the grants that pail's role needs. */
void preview_print_tables(Session *session, const Definition *definition);

/* The duration, and the extra disk. */
void preview_print_cost(const Forecast *forecast, uint64_t max_rate);

#endif
