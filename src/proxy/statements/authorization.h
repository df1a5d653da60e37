/*
 * Checks a client's rights. pail reads and writes its tables under its own role, so it first tries
 * a harmless statement on the origin under the client's login. It remembers a success for two
 * seconds.
 */
#ifndef PAIL_PROXY_STATEMENTS_AUTHORIZATION_H
#define PAIL_PROXY_STATEMENTS_AUTHORIZATION_H

#include "proxy/request.h"

/* Fails with the database's own error. May yield. */
Status authorization_check(ProxyRequest *request, QualifiedName table, bool modifies, Error *error);

#endif
