/* Takes a request from its first byte to its answer. */
#ifndef PAIL_HTTP_ROUTES_H
#define PAIL_HTTP_ROUTES_H

#include "http/visit.h"

/* May yield. */
void routes_answer(Visit *visit);

#endif
