/*
 * Finds which column of an INSERT JSON has a bad value. pail passes each value to fromJson(), whose
 * error names no column, while the plain table's error does.
 */
#ifndef PAIL_PROXY_STATEMENTS_JSON_ERRORS_H
#define PAIL_PROXY_STATEMENTS_JSON_ERRORS_H

#include "proxy/request.h"

/* Passes a write's status on, with such an error replaced by the plain table's. May yield. */
Status json_errors_explain(ProxyRequest *request, Status status, Error *error);

#endif
