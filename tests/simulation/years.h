/* Two years of traffic under the autopilot, with a stepped clock. */
#ifndef PAIL_SIMULATION_YEARS_H
#define PAIL_SIMULATION_YEARS_H

/* A FiberFunction that takes the number of tenants. It prints what came of it, as JSON. */
void years_run(void *tenant_count);

#endif
