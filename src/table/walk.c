#include "table/walk.h"

enum { SMALLEST_LIST = GLANCE_SIZE, LARGEST_LIST = 1024, LIST_GROWTH = 8 };

/* Takes the time through `passed` off what is left. */
static void pass(Walk *walk, Span passed)
{
    if (walk->newest_first) {
        walk->left.to = passed.from;
    } else {
        walk->left.from = passed.to;
    }
}

static bool is_within_two_buckets(Width width, Span span)
{
    return bucket_span(width, span.from).to >= bucket_span(width, span.to - 1).from;
}

static Status list_more(Walk *walk, Error *error)
{
    const Segment *segment = layout_find(walk->layout, walk->left, walk->newest_first);

    if (segment == NULL) {
        walk->left = SPAN_NONE;
        return STATUS_OK;
    }

    Span span = span_intersect(walk->left, segment->span);
    Instant nearest = walk->newest_first ? span.to - 1 : span.from;
    BucketList *listed = &walk->listed;

    walk->segment = segment;
    walk->taken = 0;
    if (!home_has_buckets(segment->home) || walk->guessing == GUESS_FIRST ||
        (walk->guessing == GUESS_IF_NARROW && is_within_two_buckets(segment->cut.width, span))) {
        *listed = (BucketList){ARENA_NEW(walk->arena, Bucket), 1, true};
        listed->buckets[0] = segment_bucket_at(segment, nearest);
        walk->guessing = MIN_OF(walk->guessing, GUESS_IF_NARROW);
    } else {
        size_t size = MIN_OF(MAX_OF(walk->list_size, SMALLEST_LIST), LARGEST_LIST);
        BucketQuery wanted = {walk->tenant, segment, span, walk->newest_first, size};

        TRY(walk->hunches != NULL && size == GLANCE_SIZE
                ? glance_list(walk->table, &wanted, walk->hunches, walk->arena, listed, error)
                : directory_list(walk->table, &wanted, walk->arena, listed, error));
        walk->list_size = size * LIST_GROWTH;
    }
    pass(walk, listed->more ? span_intersect(span, listed->buckets[listed->count - 1].span) : span);
    return STATUS_OK;
}

Status walk_next(Walk *walk, Stop *stop, Error *error)
{
    while (walk->taken == walk->listed.count) {
        if (span_is_empty(walk->left)) {
            stop->segment = NULL;
            return STATUS_OK;
        }
        TRY(list_more(walk, error));
    }
    *stop = (Stop){walk->listed.buckets[walk->taken++], walk->segment};
    stop->bucket.home = walk->segment->home; /* the directory does not say */
    return STATUS_OK;
}
