/* Enters notices into the ledger, and finds what needs a review. */
#ifndef PAIL_AUTOPILOT_BOOKKEEPING_H
#define PAIL_AUTOPILOT_BOOKKEEPING_H

#include "autopilot/desk.h"

typedef struct Subjects {
    Subject *items;
    size_t count;
} Subjects;

/* By table, tenant and bucket, and then as they came. */
void bookkeeping_sort(Notices notices);

/*
 * The notices are sorted, and all of the desk's table. The subjects live in the desk's arena, those
 * that cannot wait first. Not a request. May yield.
 */
Status bookkeeping_enter(Desk *desk, Notices notices, Subjects *subjects, Error *error);

#endif
