/*
 * Short reads of a directory, which most reads of recent rows start with. A reader goes on with the
 * list that was seen last, and confirms it meanwhile, so that costs no second round trip. Readers
 * of one list share a read that starts after each has taken its layout, so it seldom costs the
 * cluster a second request.
 */
#ifndef PAIL_ROWS_INDEX_DIRECTORY_CACHE_H
#define PAIL_ROWS_INDEX_DIRECTORY_CACHE_H

#include "rows/index/directory.h"

enum { CACHED_LIST_SIZE = 4, MOST_CACHED_LISTS = 4 };

typedef struct DirectoryRead DirectoryRead;

typedef struct ShortList {
    Bucket buckets[CACHED_LIST_SIZE];
    size_t count;
    bool more;
} ShortList;

/* The lists that one reader has taken on trust. Starts zeroed. */
typedef struct CachedLists {
    const ShortList *lists[MOST_CACHED_LISTS];
    DirectoryRead *directory_cache[MOST_CACHED_LISTS];
    size_t count;
} CachedLists;

/* Release with free(). */
DirectoryCache *directory_cache_new(void);

/* Like directory_list, for a limit of CACHED_LIST_SIZE. */
Status directory_cache_list(Table *table, const BucketQuery *query, CachedLists *cached_lists,
                            Arena *arena, BucketList *list, Error *error);

/* Must follow, within the same request. False if a list was out of date. May yield. */
bool cached_lists_confirm(CachedLists *cached_lists);

#endif
