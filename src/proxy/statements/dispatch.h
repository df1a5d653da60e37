/*
 * Plans each statement of a request, and hands the request to the file that runs that kind of plan.
 */
#ifndef PAIL_PROXY_STATEMENTS_DISPATCH_H
#define PAIL_PROXY_STATEMENTS_DISPATCH_H

#include "proxy/request.h"

/* Answers the request, unless it fails. May yield. */
Status dispatch_request(ProxyRequest *request, Error *error);

#endif
