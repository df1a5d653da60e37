/* system.local, peers and peers_v2 as drivers must see them: with the proxies for the nodes. */
#ifndef PAIL_PROXY_SYSTEM_TABLES_H
#define PAIL_PROXY_SYSTEM_TABLES_H

#include "proxy/recipe.h"

/* Whether this is a plain read of one of them, as drivers make. If so it has been parsed. */
bool system_tables_can_answer(Recipe *recipe, Arena *arena);

/* May yield. */
Status system_tables_answer(Exchange *exchange, const Part *part, Error *error);

#endif
