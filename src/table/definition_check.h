/* Which schemas and settings pail can manage. No I/O. */
#ifndef PAIL_TABLE_DEFINITION_CHECK_H
#define PAIL_TABLE_DEFINITION_CHECK_H

#include "table/definition.h"

/* Refuses what pail cannot keep exact, with the cause and the way out. */
Status definition_check(const Definition *definition, Error *error);

#endif
