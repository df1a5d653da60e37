/* One page of one tenant's part in a move: what each errand works on. */
#ifndef PAIL_MOVE_LEG_H
#define PAIL_MOVE_LEG_H

#include "move/findings.h"
#include "table/page.h"
#include "table/route.h"

enum { FIRST_LEG_ROWS = 64 };

typedef struct Leg {
    Table *table;
    const Cell *tenant;
    int64_t generation; /* names the attempt */
    KeyRange range;     /* the page is the start of this */
    size_t wanted;
    Arena *arena;

    Findings findings; /* of this page alone */
    Row last;          /* the key that the next page follows; NULL at the end */
    Bytes draft;       /* of the record of an object that was stored: see archives.h */
} Leg;

/* How many rows to ask for after a page of this size. */
size_t leg_next_size(const Table *table, Size last_page);

/*
 * Both are for use inside a request, and may yield. This gives STATUS_CONFLICT unless the attempt
 * is at one of these stages: that is what stops a worker that has slept while the move went on.
 */
Status leg_find_passage(const Leg *leg, Stage earliest, Stage latest, Route *route,
                        const Passage **passage, Error *error);

/* Stamped rows of one side. */
Status leg_read(const Leg *leg, Layout side, KeyRange range, size_t wanted, Consistency consistency,
                Rows *rows, Error *error);

#endif
