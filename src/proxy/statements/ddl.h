/*
 * ALTER, TRUNCATE and DROP. The database does the first and the last to the origin, under the
 * client's own role, and pail then follows.
 */
#ifndef PAIL_PROXY_STATEMENTS_DDL_H
#define PAIL_PROXY_STATEMENTS_DDL_H

#include "proxy/statements/plan.h"

/* Fails, with the cause, for a change that pail could not follow. May yield. */
Status ddl_check(const Plan *plan, Arena *arena, Error *error);

/* May yield. */
Status ddl_answer(ProxyRequest *request, const Plan *plan, Error *error);

#endif
