/* Cases in words, for people. */
#ifndef PAIL_AUTOPILOT_WORDING_H
#define PAIL_AUTOPILOT_WORDING_H

#include "autopilot/docket.h"

/* What is to be done, and the figures behind it. Neither names the tenant. */
const char *case_describe(const Case *described, Arena *arena);
const char *case_explain(const Case *explained, Arena *arena);

#endif
