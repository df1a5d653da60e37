/*
 * Prepared statements. The database prepares each, so the ids and the metadata are its own, and
 * stay the same on every proxy and through every move. Both may yield.
 */
#ifndef PAIL_PROXY_PREPARATION_H
#define PAIL_PROXY_PREPARATION_H

#include "proxy/exchange.h"

/* Answers a PREPARE. */
Status preparation_answer(Exchange *exchange, Error *error);

/* Sets the part's memo and recipe. They stay NULL if the client must prepare it again. */
Status preparation_recall(Exchange *exchange, Part *part, Error *error);

#endif
