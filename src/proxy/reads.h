/* Answers a SELECT of a managed table. */
#ifndef PAIL_PROXY_READS_H
#define PAIL_PROXY_READS_H

#include "proxy/exchange.h"

/* May yield. */
Status reads_answer(Exchange *exchange, const Part *part, Error *error);

#endif
