/* Takes a request from its first byte to its answer. */
#ifndef PAIL_HTTP_ROUTES_H
#define PAIL_HTTP_ROUTES_H

#include "http/http_connection.h"

/* May yield. */
void routes_answer(HttpConnection *connection);

#endif
