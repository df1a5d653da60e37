/* pail hands each value of an INSERT JSON to fromJson(), whose failure names no column. */
#ifndef PAIL_PROXY_JSON_FAILURE_H
#define PAIL_PROXY_JSON_FAILURE_H

#include "proxy/exchange.h"

/* Takes a write's outcome, and gives such a failure as the plain table would. May yield. */
Status json_failure_explain(Exchange *exchange, Status status, Error *error);

#endif
