/*
 * Short reads of a directory, which most reads of recent rows start with. A reader goes on with the
 * list that was seen last, and confirms it meanwhile, so that costs no second round trip. Readers
 * of one list share a read that starts after each has taken its layout, so it seldom costs the
 * cluster a second request.
 */
#ifndef PAIL_TABLE_GLANCE_H
#define PAIL_TABLE_GLANCE_H

#include "table/directory.h"

enum { GLANCE_SIZE = 4, MOST_HUNCHES = 4 };

typedef struct Glance Glance;

typedef struct ShortList {
    Bucket buckets[GLANCE_SIZE];
    size_t count;
    bool more;
} ShortList;

/* The lists that one reader has taken on trust. Starts zeroed. */
typedef struct Hunches {
    const ShortList *lists[MOST_HUNCHES];
    Glance *glances[MOST_HUNCHES];
    size_t count;
} Hunches;

/* Release with free(). */
Glances *glances_new(void);

/* Like directory_list, for a limit of GLANCE_SIZE. */
Status glance_list(Table *table, const BucketQuery *query, Hunches *hunches, Arena *arena,
                   BucketList *list, Error *error);

/* Must follow, within the same request. False if a list was out of date. May yield. */
bool hunches_confirm(Hunches *hunches);

#endif
