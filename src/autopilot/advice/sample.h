/* Measures one tenant from a few thousand of its rows. */
#ifndef PAIL_AUTOPILOT_ADVICE_SAMPLE_H
#define PAIL_AUTOPILOT_ADVICE_SAMPLE_H

#include "autopilot/advice/tenant_profile.h"
#include "table/table.h"

enum { SMALL_TENANT = 5000 };

/* One of up to `most_rows` is read whole. The profiler is fresh. Not a request. May yield. */
Status sample_tenant(Table *table, const Cell *tenant, uint64_t most_rows, Profiler *profiler,
                     Error *error);

#endif
