/* Answers a write, or a batch, of which some part is on a managed table. */
#ifndef PAIL_PROXY_WRITES_H
#define PAIL_PROXY_WRITES_H

#include "proxy/exchange.h"

/* May yield. */
Status writes_answer(Exchange *exchange, Error *error);

#endif
