/*
 * What pail cannot serve is refused with the cause. While every table that it concerns is still
 * rehearsing, it is relayed and recorded instead. All may yield.
 */
#ifndef PAIL_PROXY_REFUSAL_H
#define PAIL_PROXY_REFUSAL_H

#include "proxy/exchange.h"

/* Answers the request, of which this recipe is refused. */
Status refusal_answer(Exchange *exchange, const Recipe *recipe, const char *cause, Error *error);

/* Relays and answers the request if it may. A NULL cause is not recorded. */
Status refusal_try_relaying(Exchange *exchange, const Recipe *recipe, const char *cause,
                            bool *was_relayed, Error *error);

/* For a failure before anything was changed: relays the request if that may be pail's fault. */
Status refusal_reconsider(Exchange *exchange, const Recipe *recipe, Status status, Error *error);

#endif
