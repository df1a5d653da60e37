/* Parses one selector of a SELECT. Only dml.c uses this. */
#ifndef PAIL_CQL_SELECTOR_H
#define PAIL_CQL_SELECTOR_H

#include "cql/dml.h"

Status selector_parse(TermParser *parser, Selector *selector);

#endif
