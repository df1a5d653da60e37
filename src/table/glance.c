#include "table/glance.h"

#include "runtime/random.h"

#include <xxhash.h>

enum { SLOT_COUNT = 4096 };

typedef struct Slot {
    XXH128_hash_t key;
    bool is_known;
    ShortList list;
    Glance *flying;
    Glance *waiting; /* it starts when the flying one has ended, so readers can still join it */
} Slot;

struct Glances {
    uint64_t seed; /* so that nobody can pick a tenant with another's key */
    Slot slots[SLOT_COUNT];
};

struct Glance {
    Table *table;
    Slot *slot;
    BucketQuery query; /* the first reader's, who waits for the end */
    size_t readers;
    bool has_ended;
    bool has_succeeded;
    Signal ended;
    ShortList list;
};

Glances *glances_new(void)
{
    Glances *glances = memory_new(1, sizeof *glances);

    glances->seed = (uint64_t)random_positive();
    return glances;
}

/* Spans that reach into the same buckets have the same list. */
static XXH128_hash_t key_of(const Table *table, const BucketQuery *query)
{
    Width width = query->segment->cut.width;
    int64_t identity[] = {
        query->segment->generation,
        query->span.from == INSTANT_FIRST ? INSTANT_FIRST
                                          : bucket_span(width, query->span.from).from,
        query->span.to == INSTANT_END ? INSTANT_END : bucket_span(width, query->span.to - 1).to,
        query->newest_first,
    };
    XXH128_hash_t key = XXH3_128bits_withSeed(identity, sizeof identity, table->glances->seed);

    for (size_t i = 0; i < table->schema->partition_count; i++) {
        XXH128_hash_t part =
            XXH3_128bits_withSeed(query->tenant[i].data, query->tenant[i].size, key.low64);

        key = (XXH128_hash_t){part.low64, part.high64 ^ key.high64};
    }
    return key;
}

static void fly(void *argument)
{
    Glance *glance = argument;
    Slot *slot = glance->slot;
    Arena arena = {.is_small = true};
    BucketList list;
    Error unused; /* each reader then asks for itself */

    slot->flying = glance;
    slot->waiting = NULL;
    if (directory_list(glance->table, &glance->query, &arena, &list, &unused) == STATUS_OK) {
        glance->list = (ShortList){.count = list.count, .more = list.more};
        memcpy(glance->list.buckets, list.buckets, list.count * sizeof(Bucket));
        glance->has_succeeded = slot->is_known = true;
        slot->list = glance->list;
    }
    arena_destroy(&arena);

    slot->flying = NULL;
    if (slot->waiting != NULL) {
        fiber_start(fly, slot->waiting);
    }
    glance->has_ended = true;
    signal_wake(&glance->ended);
}

static Glance *join(Table *table, Slot *slot, const BucketQuery *query)
{
    if (slot->waiting == NULL) {
        slot->waiting = memory_new(1, sizeof(Glance));
        *slot->waiting = (Glance){table, slot, *query};
        if (slot->flying == NULL) {
            fiber_start(fly, slot->waiting);
        }
    }
    slot->waiting->readers++;
    return slot->waiting;
}

/* Waits for the list, and lets go of the glance. */
static bool leave(Glance *glance, ShortList *list)
{
    while (!glance->has_ended) {
        signal_await(&glance->ended, MILLIS_FOREVER); /* the store's calls have deadlines */
    }

    bool has_succeeded = glance->has_succeeded;
    *list = glance->list;
    if (--glance->readers == 0) {
        free(glance);
    }
    return has_succeeded;
}

/* Such a list skips no time, so no bucket that is opened later can make it wrong. */
static bool has_no_gap(const ShortList *list, const BucketQuery *query)
{
    Instant next = query->newest_first ? query->span.to - 1 : query->span.from;

    for (size_t i = 0; i < list->count; i++) {
        Span span = list->buckets[i].span;

        if (!span_contains(span, next)) {
            return false;
        }
        next = query->newest_first ? MAX_OF(span.from, INSTANT_FIRST + 1) - 1 : span.to;
    }
    return list->more;
}

Status glance_list(Table *table, const BucketQuery *query, Hunches *hunches, Arena *arena,
                   BucketList *list, Error *error)
{
    XXH128_hash_t key = key_of(table, query);
    Slot *slot = &table->glances->slots[key.low64 % SLOT_COUNT];
    ShortList *taken = arena_allocate(arena, sizeof *taken);

    if (!XXH128_isEqual(slot->key, key)) {
        if (slot->flying != NULL || slot->waiting != NULL) {
            return directory_list(table, query, arena, list, error);
        }
        *slot = (Slot){key};
    }

    if (slot->is_known && has_no_gap(&slot->list, query)) {
        *taken = slot->list;
        *list = (BucketList){taken->buckets, taken->count, taken->more};
        return STATUS_OK;
    }

    Glance *glance = join(table, slot, query);
    if (slot->is_known && hunches->count < MOST_HUNCHES) {
        *taken = slot->list;
        hunches->lists[hunches->count] = taken;
        hunches->glances[hunches->count++] = glance;
    } else if (!leave(glance, taken)) {
        return directory_list(table, query, arena, list, error);
    }
    *list = (BucketList){taken->buckets, taken->count, taken->more};
    return STATUS_OK;
}

static bool lists_equal(const ShortList *left, const ShortList *right)
{
    bool same = left->count == right->count && left->more == right->more;

    for (size_t i = 0; same && i < left->count; i++) {
        same = left->buckets[i].span.from == right->buckets[i].span.from;
    }
    return same;
}

bool hunches_confirm(Hunches *hunches)
{
    bool held = true;

    for (size_t i = 0; i < hunches->count; i++) {
        ShortList fresh;

        held &= leave(hunches->glances[i], &fresh) && lists_equal(&fresh, hunches->lists[i]);
    }
    return held;
}
