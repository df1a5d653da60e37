/* Finds the recipe of each statement in a request, and runs it. */
#ifndef PAIL_PROXY_DISPATCH_H
#define PAIL_PROXY_DISPATCH_H

#include "proxy/exchange.h"

/* Answers the exchange, unless it fails. May yield. */
Status dispatch_request(Exchange *exchange, Error *error);

#endif
