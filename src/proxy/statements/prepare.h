/*
 * Prepared statements. The database prepares each one, so the ids and the metadata are its own, and
 * stay the same on every proxy and through every move. Both calls may yield.
 */
#ifndef PAIL_PROXY_STATEMENTS_PREPARE_H
#define PAIL_PROXY_STATEMENTS_PREPARE_H

#include "proxy/request.h"

/* Answers a PREPARE. */
Status prepare_answer(ProxyRequest *request, Error *error);

/*
 * Sets the part's prepared statement and plan. They stay NULL if the client must prepare it again.
 */
Status prepare_look_up(ProxyRequest *request, RequestPart *part, Error *error);

#endif
