/* Answers a write, or a batch, of which some part is on a managed table. */
#ifndef PAIL_PROXY_STATEMENTS_WRITES_H
#define PAIL_PROXY_STATEMENTS_WRITES_H

#include "proxy/request.h"

/* May yield. */
Status writes_answer(ProxyRequest *request, Error *error);

#endif
