/*
 * How a statement is to be run, under one schema snapshot. The database judges each statement on a
 * managed table as if it were for the origin, so its errors and its metadata are the plain table's.
 */
#ifndef PAIL_PROXY_STATEMENTS_PLAN_H
#define PAIL_PROXY_STATEMENTS_PLAN_H

#include "proxy/request.h"
#include "query/modification.h"
#include "query/select.h"

typedef enum PlanKind {
    PLAN_RELAY,
    PLAN_USE,
    PLAN_SYSTEM, /* a read of the processes' own tables */
    PLAN_SELECT,
    PLAN_WRITE,
    PLAN_SCHEMA, /* an ALTER, TRUNCATE or DROP that concerns pail */
    PLAN_REFUSED,
} PlanKind;

struct Plan {
    PlanKind kind;
    Bytes text;
    const char *keyspace; /* in use; may be NULL */
    Outline outline;
    ProxyTable **tables; /* that it concerns */
    size_t table_count;
    const char *refusal;
    Script script;
    Metadata result;
    Select select;
    Modification *modifications; /* one for each statement of the script; without a table if that is
                                    not pail's */
};

/*
 * Borrows the text, the keyspace and the request's schema snapshot. STATUS_CONFLICT if that is out
 * of date. Yields only for a statement that is not relayed.
 */
Status plan_make(ProxyRequest *request, Bytes text, const char *keyspace, Arena *arena, Plan **plan,
                 Error *error);

/* Parses a statement that is to run under pail's role. Fails, with the cause, if it may not. */
Status plan_parse(const ProxyRequest *request, const Plan *plan, Arena *arena, Script *script,
                  Error *error);

/* Lets a search by reference through the database's check for an index. */
Bytes plan_allow_filtering(const Dml *dml, Bytes statement, Arena *arena);

/* The cause as it may be recorded: a syntax error would quote a value. */
const char *plan_word_refusal(const Error *cause, Arena *arena);

#endif
