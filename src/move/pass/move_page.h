/* One page of one tenant's part in a move: what each pass works on. */
#ifndef PAIL_MOVE_PASS_MOVE_PAGE_H
#define PAIL_MOVE_PASS_MOVE_PAGE_H

#include "move/record/findings.h"
#include "rows/read/page.h"
#include "table/route.h"

enum { FIRST_PAGE_ROWS = 64 };

typedef struct MovePage {
    Table *table;
    const Cell *tenant;
    int64_t generation; /* names the attempt */
    KeyRange range;     /* the page is the start of this */
    size_t wanted;
    Arena *arena;

    Findings findings; /* of this page alone */
    Row last;          /* the key that the next page follows; NULL at the end */
    Bytes draft;       /* of the record of an object that was stored: see archive_records.h */
} MovePage;

/* How many rows to ask for after a page of this size. */
size_t move_page_next_size(const Table *table, Size last_page);

/*
 * Both are for use inside a request, and may yield. This gives STATUS_CONFLICT unless the attempt
 * is at one of these stages: that is what stops a worker that has slept while the move went on.
 */
Status move_page_find_tenant_move(const MovePage *move_page, Stage earliest, Stage latest,
                                  Route *route, const TenantMove **tenant_move, Error *error);

/* Stamped rows of one side. */
Status move_page_read(const MovePage *move_page, Layout side, KeyRange range, size_t wanted,
                      Consistency consistency, Rows *rows, Error *error);

#endif
