/*
 * ALTER, TRUNCATE and DROP. The database does the first and the last to the origin, under the
 * client's own role, and pail then follows.
 */
#ifndef PAIL_PROXY_ALTERATION_H
#define PAIL_PROXY_ALTERATION_H

#include "proxy/recipe.h"

/* Fails, with the cause, for a change that pail could not follow. May yield. */
Status alteration_check(const Recipe *recipe, Arena *arena, Error *error);

/* May yield. */
Status alteration_answer(Exchange *exchange, const Recipe *recipe, Error *error);

#endif
