/*
 * What pail cannot serve is refused with the cause. While every table that it concerns is still
 * rehearsing, it is relayed and recorded instead. All may yield.
 */
#ifndef PAIL_PROXY_STATEMENTS_REFUSAL_H
#define PAIL_PROXY_STATEMENTS_REFUSAL_H

#include "proxy/request.h"

/* Answers the request, of which this plan is refused. */
Status refusal_answer(ProxyRequest *request, const Plan *plan, const char *cause, Error *error);

/* Relays and answers the request if it may. A NULL cause is not recorded. */
Status refusal_try_relaying(ProxyRequest *request, const Plan *plan, const char *cause,
                            bool *was_relayed, Error *error);

/* For a failure before anything was changed: relays the request if that may be pail's fault. */
Status refusal_reconsider(ProxyRequest *request, const Plan *plan, Status status, Error *error);

#endif
