/*
 * ALTER, TRUNCATE and DROP of a managed table. The database runs ALTER and DROP on the origin,
 * under the client's role, and pail then does the same to its own tables. pail runs TRUNCATE
 * itself.
 */
#ifndef PAIL_PROXY_STATEMENTS_DDL_H
#define PAIL_PROXY_STATEMENTS_DDL_H

#include "proxy/request.h"

/* Fails, with the cause, for a change that pail could not follow. May yield. */
Status ddl_check(const Plan *plan, Arena *arena, Error *error);

/* Runs the statement, records it in the audit log, and answers. May yield. */
Status ddl_answer(ProxyRequest *request, const Plan *plan, Error *error);

#endif
