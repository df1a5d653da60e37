/* system.local, peers and peers_v2 as drivers must see them: with the proxies for the processes. */
#ifndef PAIL_PROXY_STATEMENTS_SYSTEM_TABLES_H
#define PAIL_PROXY_STATEMENTS_SYSTEM_TABLES_H

#include "proxy/statements/plan.h"

/* Whether this is a plain read of one of them, as drivers make. If so it has been parsed. */
bool system_tables_can_answer(Plan *plan, Arena *arena);

/* May yield. */
Status system_tables_answer(ProxyRequest *request, const Part *part, Error *error);

#endif
