/* Measures one tenant from a few thousand of its rows. */
#ifndef PAIL_AUTOPILOT_SAMPLE_H
#define PAIL_AUTOPILOT_SAMPLE_H

#include "autopilot/profile.h"
#include "table/table.h"

/* A small tenant is read whole. The profiler is fresh. Not a request. May yield. */
Status sample_tenant(Table *table, const Cell *tenant, Profiler *profiler, Error *error);

#endif
