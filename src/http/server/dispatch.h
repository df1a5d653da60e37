/*
 * Takes one request from its first byte to its answer: finds the route, checks the token, reads the
 * parameters, runs the handler and logs the outcome. The token is checked as soon as the head has
 * arrived, so the body of a client without one is never read.
 */
#ifndef PAIL_HTTP_SERVER_DISPATCH_H
#define PAIL_HTTP_SERVER_DISPATCH_H

#include "http/http_connection.h"

/* May yield. */
void http_dispatch(HttpConnection *connection);

#endif
