/*
 * A bounded cache holds registry records. Once a node has looked up enough tenants for it to pay,
 * a Bloom filter of the registry's keys answers for the many that have no record. Both hold for
 * one version of the control state: a record is marked as changing before the version rises, and
 * is not cached while it is marked.
 */
#include "table/route.h"

#include <xxhash.h>

enum {
    CACHE_SLOTS = 4096,
    LOOKUPS_BEFORE_FILTER = 32,
    FILTER_WORDS = 256 * 1024, /* 2 MiB: about 1 false hit in 200 at a million records */
    FILTER_BITS_PER_KEY = 4,
    MOST_LIFTS = 20,
};

typedef struct CachedRegistration {
    int64_t version;
    Buffer key;
    Buffer segments;
    Registration registration;
} CachedRegistration;

struct RouteCache {
    CachedRegistration slots[CACHE_SLOTS];
    uint64_t *filter;
    int64_t filter_version;
    bool filling;
    size_t lookups; /* since the filter was last filled */
};

RouteCache *route_cache_new(void)
{
    return memory_new(1, sizeof(RouteCache));
}

void route_cache_free(RouteCache *cache)
{
    for (size_t i = 0; i < CACHE_SLOTS; i++) {
        if (cache->slots[i].version != 0) {
            buffer_destroy(&cache->slots[i].key);
            buffer_destroy(&cache->slots[i].segments);
        }
    }
    free(cache->filter);
    free(cache);
}

/* A key's bits are all in one word, so a test touches one cache line. */
static uint64_t filter_bits(uint64_t hash)
{
    uint64_t bits = 0;

    for (int i = 0; i < FILTER_BITS_PER_KEY; i++) {
        bits |= (uint64_t)1 << (hash >> (32 + 6 * i) & 63);
    }
    return bits;
}

static Status add_to_filter(void *context, const ControlRecord *record, Error *error)
{
    RouteCache *cache = context;
    uint64_t hash = XXH3_64bits(record->key.data, record->key.size);

    (void)error;
    cache->filter[hash % FILTER_WORDS] |= filter_bits(hash);
    return STATUS_OK;
}

static Status fill_filter(Table *table, Error *error)
{
    RouteCache *cache = table->routes;
    int64_t version = table->node->version;

    free(cache->filter);
    cache->filter = memory_new(FILTER_WORDS, sizeof *cache->filter);
    cache->filling = true;
    Status status = registry_each(table, add_to_filter, cache, error);

    cache->filling = false;
    cache->lookups = 0;
    cache->filter_version = status == STATUS_OK ? version : 0;
    return status;
}

static void remember(CachedRegistration *slot, int64_t version, Bytes key,
                     const Registration *registration)
{
    Layout overrides = registration->overrides;

    slot->version = version;
    slot->registration = *registration;
    slot->key.size = 0;
    slot->segments.size = 0;
    buffer_add(&slot->key, key);
    buffer_add(&slot->segments, bytes_of(overrides.segments, overrides.count * sizeof(Segment)));
}

static Status get_registration(Table *table, Bytes key, Arena *arena, Registration *registration,
                               Error *error)
{
    RouteCache *cache = table->routes;
    int64_t version = table->node->version;
    uint64_t hash = XXH3_64bits(key.data, key.size);
    CachedRegistration *slot = &cache->slots[hash % CACHE_SLOTS];
    bool has_filter = cache->filter_version == version;

    if (has_filter && (~cache->filter[hash % FILTER_WORDS] & filter_bits(hash)) != 0) {
        *registration = (Registration){0};
        return STATUS_OK;
    }
    if (slot->version == version && bytes_equal(buffer_bytes(&slot->key), key)) {
        const void *segments = arena_copy(arena, buffer_bytes(&slot->segments)).data;

        *registration = slot->registration;
        registration->overrides.segments = segments;
        return STATUS_OK;
    }
    if (!has_filter && !cache->filling && ++cache->lookups > LOOKUPS_BEFORE_FILTER) {
        TRY(fill_filter(table, error));
    }

    TRY(registry_read(table, key, arena, registration, error));
    if (!registration->changing) {
        remember(slot, version, key, registration);
    }
    return STATUS_OK;
}

/* Gets a record that has no fence across `span`. Lifting a fence makes its recut fail. */
static Status get_unfenced(Table *table, const Cell *tenant, Span span, Arena *arena,
                           Registration *registration, Error *error)
{
    Bytes key = registry_key(table, tenant, arena);
    Status status = STATUS_CONFLICT;

    for (int lift = 0; status == STATUS_CONFLICT && lift < MOST_LIFTS; lift++) {
        TRY(get_registration(table, key, arena, registration, error));
        if (!registration->changing || !spans_overlap(registration->fence, span)) {
            return STATUS_OK;
        }
        registration->changing = false;
        status = registry_write(table, key, registration, error);
    }
    return status;
}

Status route_for_writing(Table *table, const Cell *tenant, Span span, Arena *arena, Route *route,
                         Error *error)
{
    Segment first = {.span = SPAN_ALL, .cut = {table->definition.width, 1}};
    Registration defaults;
    Registration own = {0};

    TRY(get_unfenced(table, NULL, span, arena, &defaults, error));
    if (tenant != NULL) {
        TRY(get_unfenced(table, tenant, span, arena, &own, error));
    }

    uint32_t *slot_counts = ARENA_ARRAY(arena, uint32_t, 1 + own.slot_count_count);
    slot_counts[0] = FIRST_SLOT_COUNT;
    memcpy(slot_counts + 1, own.slot_counts, own.slot_count_count * sizeof *slot_counts);

    Layout inherited = layout_overlay((Layout){&first, 1}, defaults.overrides, arena);
    *route = (Route){
        .layout = layout_overlay(inherited, own.overrides, arena),
        .slot_counts = slot_counts,
        .slot_count_count = 1 + own.slot_count_count,
    };
    return STATUS_OK;
}

Status route_for_reading(Table *table, const Cell *tenant, Arena *arena, Route *route, Error *error)
{
    return route_for_writing(table, tenant, SPAN_NONE, arena, route, error);
}

typedef struct Lookup {
    Table *table;
    const Cell *tenant;
    Arena *arena;
    Route *route;
} Lookup;

static Status look_up(void *argument, Error *error)
{
    Lookup *lookup = argument;

    return route_for_reading(lookup->table, lookup->tenant, lookup->arena, lookup->route, error);
}

Status route_look_up(Table *table, const Cell *tenant, Arena *arena, Route *route, Error *error)
{
    Lookup lookup = {table, tenant, arena, route};

    return table_run(table, look_up, &lookup, error);
}
