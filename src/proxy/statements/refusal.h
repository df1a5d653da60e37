/*
 * Refuses a statement that pail cannot serve, with the cause. While no row of its tables has left
 * the origin (the rehearsal), the statement is relayed instead, and recorded for the operator.
 * Every call may yield.
 */
#ifndef PAIL_PROXY_STATEMENTS_REFUSAL_H
#define PAIL_PROXY_STATEMENTS_REFUSAL_H

#include "proxy/request.h"

/* Refuses or relays the request, one of whose statements has this plan. */
Status refusal_answer(ProxyRequest *request, const Plan *plan, const char *cause, Error *error);

/* Relays and answers the request if its tables are rehearsing. A NULL cause is not recorded. */
Status refusal_try_relaying(ProxyRequest *request, const Plan *plan, const char *cause,
                            bool *was_relayed, Error *error);

/*
 * For a statement that pail found invalid before it changed anything: the origin may still take it.
 */
Status refusal_relay_after_failure(ProxyRequest *request, const Plan *plan, Status status,
                                   Error *error);

#endif
