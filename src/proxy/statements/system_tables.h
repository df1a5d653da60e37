/*
 * Answers reads of system.local, peers and peers_v2. They list the proxies in place of the
 * cluster's nodes, so that drivers connect only to proxies.
 */
#ifndef PAIL_PROXY_STATEMENTS_SYSTEM_TABLES_H
#define PAIL_PROXY_STATEMENTS_SYSTEM_TABLES_H

#include "proxy/request.h"

/*
 * Whether the statement is a plain read of one of them, as drivers make. If so it has been parsed.
 */
bool system_tables_can_answer(Plan *plan, Arena *arena);

/* May yield. */
Status system_tables_answer(ProxyRequest *request, const RequestPart *part, Error *error);

#endif
