/*
 * Decides how to run a statement: relay it, serve it or refuse it. A statement on a managed table
 * is first prepared by the database, against the origin, so its errors and metadata are the plain
 * table's.
 */
#ifndef PAIL_PROXY_STATEMENTS_PLANNER_H
#define PAIL_PROXY_STATEMENTS_PLANNER_H

#include "proxy/request.h"

/*
 * The plan borrows the text, the keyspace and the request's schema snapshot. Gives STATUS_CONFLICT
 * if that snapshot is out of date. Yields only for a statement that is not relayed.
 */
Status plan_make(ProxyRequest *request, Bytes text, const char *keyspace, Arena *arena, Plan **plan,
                 Error *error);

/* Parses a statement that is to run under pail's role. Fails, with the cause, if it may not. */
Status plan_parse(const ProxyRequest *request, const Plan *plan, Arena *arena, Script *script,
                  Error *error);

/* Appends ALLOW FILTERING, since the origin has no index for a search by reference. */
Bytes plan_allow_filtering(const Dml *dml, Bytes statement, Arena *arena);

/* The cause of a refusal, in words that are safe to store: a syntax error would quote a value. */
const char *plan_refusal_text(const Error *cause, Arena *arena);

#endif
