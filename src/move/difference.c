#include "move/difference.h"

#include <xxhash.h>

/* A TTL is copied in whole seconds, so the two sides do not expire at quite the same time. */
enum { EXPIRY_TOLERANCE = 3 };

/* Nor is it written at once. Two TTLs that are further apart than this, in seconds, differ. */
enum { TTL_TOLERANCE = 10 };

typedef struct Comparison {
    bool only_behind;
    int32_t slack;
    Arena *arena;
    Difference difference;
} Comparison;

static bool expires_soon(int32_t ttl)
{
    return ttl != TTL_NONE && ttl <= EXPIRY_TOLERANCE;
}

static bool expire_together(const Comparison *comparison, int32_t source, int32_t target)
{
    return (source == TTL_NONE) == (target == TTL_NONE) &&
           abs(source - target) <= TTL_TOLERANCE + comparison->slack;
}

static void add_print(Comparison *comparison, const Atom *place, int64_t target_state)
{
    Difference *difference = &comparison->difference;
    int64_t identity[] = {(int64_t)place->column, target_state};
    uint64_t seed = XXH3_64bits(identity, sizeof identity);

    ARENA_PUSH(comparison->arena, difference->prints, difference->print_count,
               XXH3_64bits_withSeed(place->element.data, place->element.size, seed));
}

static void note_missing(Comparison *comparison, const Atom *source)
{
    if (!expires_soon(source->ttl)) {
        comparison->difference.target_is_behind = true;
        add_print(comparison, source, INT64_MIN);
    }
}

static void note_extra(Comparison *comparison, const Atom *target)
{
    Difference *difference = &comparison->difference;

    if (!expires_soon(target->ttl) && !comparison->only_behind) {
        ARENA_PUSH(comparison->arena, difference->extra.items, difference->extra.count, *target);
        add_print(comparison, target, target->written);
    }
}

static void compare_atom(Comparison *comparison, const Atom *source, const Atom *target)
{
    Difference *difference = &comparison->difference;

    if (source->written != target->written || !bytes_equal(source->value, target->value) ||
        !expire_together(comparison, source->ttl, target->ttl)) {
        bool is_behind = source->written >= target->written;

        difference->target_is_behind |= is_behind;
        if (is_behind || !comparison->only_behind) {
            add_print(comparison, target, target->written);
        }
    }
}

static void compare_atoms(Comparison *comparison, const Schema *schema, Atoms source, Atoms target)
{
    size_t ours = 0;
    size_t theirs = 0;

    while (ours < source.count && theirs < target.count) {
        int order = atoms_compare(schema, &source.items[ours], &target.items[theirs]);

        if (order < 0) {
            note_missing(comparison, &source.items[ours]);
        } else if (order > 0) {
            note_extra(comparison, &target.items[theirs]);
        } else {
            compare_atom(comparison, &source.items[ours], &target.items[theirs]);
        }
        ours += order <= 0;
        theirs += order >= 0;
    }
    for (; ours < source.count; ours++) {
        note_missing(comparison, &source.items[ours]);
    }
    for (; theirs < target.count; theirs++) {
        note_extra(comparison, &target.items[theirs]);
    }
}

/* A marker can be copied but not deleted, so only one that the target lacks is a difference. */
static void compare_markers(Comparison *comparison, Marker source, Marker target)
{
    if (source.state != MARKER_PRESENT || target.state == MARKER_UNKNOWN ||
        expires_soon(source.ttl)) {
        return;
    }
    if (target.state == MARKER_ABSENT || target.written < source.written ||
        (target.written == source.written &&
         !expire_together(comparison, source.ttl, target.ttl))) {
        comparison->difference.target_is_behind = true;
        add_print(comparison, &(Atom){.column = SIZE_MAX}, target.written);
    }
}

static bool row_expires_soon(Marker marker, Atoms atoms)
{
    if (marker.state != MARKER_PRESENT) {
        return expires_soon(atoms_longest_ttl(atoms));
    }
    return expires_soon(marker.ttl) && (atoms.count == 0 || expires_soon(atoms_longest_ttl(atoms)));
}

Difference difference_of(const Table *table, Row source, Row target, bool only_behind, Millis apart,
                         Arena *arena)
{
    const Schema *schema = table->schema;
    Comparison comparison = {only_behind, (int32_t)(apart / MILLIS_PER_SECOND), arena};
    Difference *difference = &comparison.difference;
    size_t before_marker = stamp_index(schema, schema_row_size(schema));

    if (source != NULL && target != NULL) {
        compare_markers(&comparison, marker_of(schema, source), marker_of(schema, target));
        if (cells_equal(source, target, before_marker)) {
            return *difference;
        }
    }

    Atoms ours = source == NULL ? (Atoms){0} : atoms_of(table->store, schema, source, arena);
    Atoms theirs = target == NULL ? (Atoms){0} : atoms_of(table->store, schema, target, arena);

    compare_atoms(&comparison, schema, ours, theirs);
    if (source != NULL && target == NULL && !row_expires_soon(marker_of(schema, source), ours)) {
        difference->target_is_behind = true;
        add_print(&comparison, &(Atom){0}, INT64_MIN);
    }
    if (source == NULL && target != NULL && !row_expires_soon(marker_of(schema, target), theirs) &&
        !only_behind) {
        difference->row_is_extra = true;
        add_print(&comparison, &(Atom){0}, 0);
    }
    return *difference;
}

static int compare_prints(const void *left, const void *right)
{
    uint64_t ours = *(const uint64_t *)left;
    uint64_t theirs = *(const uint64_t *)right;

    return (ours > theirs) - (ours < theirs);
}

void difference_intersect(Difference *difference, const Difference *earlier)
{
    size_t kept = 0;

    qsort(earlier->prints, earlier->print_count, sizeof(uint64_t), compare_prints);
    for (size_t i = 0; i < difference->print_count; i++) {
        if (bsearch(&difference->prints[i], earlier->prints, earlier->print_count, sizeof(uint64_t),
                    compare_prints) != NULL) {
            difference->prints[kept++] = difference->prints[i];
        }
    }
    difference->print_count = kept;
}
