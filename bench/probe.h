/* A small program that times part of pail inside one process. It takes pail's own arguments. */
#ifndef PAIL_BENCH_PROBE_H
#define PAIL_BENCH_PROBE_H

#include "cli/session.h"

/* Each program defines this. The session's table is open. */
Status probe_measure(Session *session, Arena *arena, Error *error);

double probe_micros(void);

#endif
