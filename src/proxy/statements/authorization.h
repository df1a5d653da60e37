/*
 * pail reaches its tables under its own role. What a client may do is what the database lets it do
 * to the origin, which is tried on the client's own connection and remembered for two seconds.
 */
#ifndef PAIL_PROXY_STATEMENTS_AUTHORIZATION_H
#define PAIL_PROXY_STATEMENTS_AUTHORIZATION_H

#include "proxy/request.h"

/* Fails with the database's own error. May yield. */
Status authorization_check(ProxyRequest *request, QualifiedName table, bool modifies, Error *error);

#endif
