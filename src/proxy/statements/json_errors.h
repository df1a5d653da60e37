/* pail hands each value of an INSERT JSON to fromJson(), whose failure names no column. */
#ifndef PAIL_PROXY_STATEMENTS_JSON_ERRORS_H
#define PAIL_PROXY_STATEMENTS_JSON_ERRORS_H

#include "proxy/request.h"

/* Takes a write's outcome, and gives such a failure as the plain table would. May yield. */
Status json_errors_explain(ProxyRequest *request, Status status, Error *error);

#endif
