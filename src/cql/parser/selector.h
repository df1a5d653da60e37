/* Parses one selector of a SELECT. Only dml.c uses this. */
#ifndef PAIL_CQL_PARSER_SELECTOR_H
#define PAIL_CQL_PARSER_SELECTOR_H

#include "cql/parser/dml.h"

Status selector_parse(TermParser *parser, Selector *selector);

#endif
