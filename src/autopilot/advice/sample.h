/*
 * Profiles one tenant for advice: exactly if it is small, and otherwise from a few thousand rows.
 */
#ifndef PAIL_AUTOPILOT_ADVICE_SAMPLE_H
#define PAIL_AUTOPILOT_ADVICE_SAMPLE_H

#include "autopilot/advice/tenant_profile.h"
#include "table/table.h"

enum { SMALL_TENANT = 5000 };

/*
 * Reads a tenant of up to `most_rows` whole, and estimates a larger one. The profiler must be
 * freshly initialised. Not inside a request. May yield.
 */
Status sample_tenant(Table *table, const Cell *tenant, uint64_t most_rows, Profiler *profiler,
                     Error *error);

#endif
