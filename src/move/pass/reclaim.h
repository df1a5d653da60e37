/* Deletes one tenant's rows on the side of a move that no process reads or writes any more. */
#ifndef PAIL_MOVE_PASS_RECLAIM_H
#define PAIL_MOVE_PASS_RECLAIM_H

#include "move/pass/move_page.h"

/*
 * Takes all of the tenant, whatever the page's range, and rewinds its arena. The origin loses only
 * what was written by `checked_at` or is in the destination too: the findings have the rows that
 * stay. Not inside a request. May yield.
 */
Status reclaim_move_page(MovePage *move_page, int64_t checked_at, Error *error);

#endif
