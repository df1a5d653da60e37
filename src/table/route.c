#include "table/route.h"

static bool reads_target(Stage stage)
{
    return stage >= STAGE_SWITCHED && stage <= STAGE_DETACHED;
}

static bool writes_both(Stage stage)
{
    return stage >= STAGE_MIRRORED && stage <= STAGE_CLOSING;
}

static bool is_released(Layout layout)
{
    return layout.count > 0 && layout.segments->home == HOME_PLAIN;
}

Layout route_tailor(Layout layout, const Registration *own, Arena *arena)
{
    for (size_t i = 0; i < own->tailoring_count; i++) {
        const Tailoring *tailoring = &own->tailorings[i];
        Layout given = layout_of_generation(layout, tailoring->generation, arena);

        layout = layout_overlay(layout, layout_within(tailoring->cuts, given, arena), arena);
    }
    return layout;
}

Layout route_inherited(const Definition *definition, const Registration *defaults,
                       const Registration *own, Arena *arena)
{
    Segment first = {
        .span = SPAN_ALL,
        .cut = {definition->width, 1},
        .home = definition->adopted ? HOME_ORIGIN : HOME_BUCKETS,
    };

    return route_tailor(layout_overlay((Layout){&first, 1}, defaults->overrides, arena), own,
                        arena);
}

static Passage passage_of(const Transit *transit, const Registration *own, Arena *arena)
{
    const Tailoring *tailoring = registration_tailoring(own, transit->generation);

    return (Passage){
        .move = transit->move,
        .generation = transit->generation,
        .stage = transit->stage,
        .shared = tailoring != NULL && tailoring->shared,
        .source = transit->source,
        .target = route_tailor(transit->target, own, arena),
        .mirrored_since = transit->mirrored_since,
        .expires = transit->expires,
    };
}

/* A release takes all of a tenant. Any other table-wide move takes what follows the default. */
static Passage table_wide_passage(const Transit *transit, const Registration *own, Layout settled,
                                  Layout own_time, Arena *arena)
{
    Passage passage = passage_of(transit, own, arena);

    if (is_released(transit->target)) {
        passage.source = settled;
    } else {
        passage.source = layout_without(route_tailor(passage.source, own, arena), own_time, arena);
        passage.target = layout_without(passage.target, own_time, arena);
    }
    return passage;
}

static Layout without_older(Layout layout, Layout own_time, int64_t generation, Arena *arena)
{
    Segment *older = NULL;
    size_t count = 0;

    for (size_t i = 0; i < own_time.count; i++) {
        if (own_time.segments[i].generation < generation) {
            ARENA_PUSH(arena, older, count, own_time.segments[i]);
        }
    }
    return count == 0 ? layout : layout_without(layout, (Layout){older, count}, arena);
}

/*
 * What a table-wide move took of this tenant. Time that was the tenant's own by then has an older
 * generation than the move, and shows in its overrides or in the source of a move of its own.
 */
static Layout table_wide_former_source(const Transit *former, const Registration *own, Arena *arena)
{
    Layout source = route_tailor(former->source, own, arena);

    if (is_released(former->target)) {
        return layout_overlay(source, own->overrides, arena);
    }
    source = without_older(source, own->overrides, former->generation, arena);
    for (size_t i = 0; i < own->transit_count; i++) {
        source = without_older(source, own->transits[i].source, former->generation, arena);
    }
    for (size_t i = 0; i < own->former_count; i++) {
        source = without_older(source, own->formers[i].source, former->generation, arena);
    }
    return source;
}

static void resolve_formers(const Registration *defaults, const Registration *own, Arena *arena,
                            Route *route)
{
    size_t count = own->former_count + defaults->former_count;
    Passage *formers = ARENA_ARRAY(arena, Passage, count);

    for (size_t i = 0; i < count; i++) {
        bool is_own = i < own->former_count;
        const Transit *former =
            is_own ? &own->formers[i] : &defaults->formers[i - own->former_count];

        formers[i] = passage_of(former, &(Registration){0}, arena);
        formers[i].source = is_own ? former->source : table_wide_former_source(former, own, arena);
        formers[i].target = (Layout){0};
    }
    route->formers = formers;
    route->former_count = count;
}

static void resolve_slots(const Registration *own, Arena *arena, Route *route)
{
    uint32_t *counts = ARENA_ARRAY(arena, uint32_t, 1 + own->slot_count_count);

    route->slot_counts = counts;
    route->slot_count_count = 1 + own->slot_count_count;
    route->entry_slot_count = counts[0] = FIRST_SLOT_COUNT;
    for (size_t i = 0; i < own->slot_count_count; i++) {
        counts[1 + i] = own->slot_counts[i].count;
        if (own->slot_counts[i].awaits == 0) {
            route->entry_slot_count = counts[1 + i];
        }
    }
}

Route route_resolve(const Definition *definition, const Registration *defaults,
                    const Registration *own, Arena *arena)
{
    Passage *passages = ARENA_ARRAY(arena, Passage, own->transit_count + defaults->transit_count);
    Route route = {route_inherited(definition, defaults, own, arena), passages};
    Layout own_time = own->overrides;

    if (!is_released(route.layout)) {
        route.layout = layout_overlay(route.layout, own->overrides, arena);
    }
    for (const Transit *transit = own->transits; route.passage_count < own->transit_count;
         transit++) {
        passages[route.passage_count++] = passage_of(transit, own, arena);
        if (transit->stage != STAGE_CLAIMED) {
            own_time = layout_overlay(own_time, transit->source, arena);
        }
    }
    for (size_t i = 0; i < defaults->transit_count; i++) {
        passages[route.passage_count++] =
            table_wide_passage(&defaults->transits[i], own, route.layout, own_time, arena);
    }
    for (size_t i = 0; i < route.passage_count; i++) {
        const Passage *passage = &passages[i];

        if (passage->stage != STAGE_CLAIMED) {
            Layout side = reads_target(passage->stage) ? passage->target : passage->source;

            route.layout = layout_overlay(route.layout, side, arena);
        }
    }
    resolve_formers(defaults, own, arena, &route);
    resolve_slots(own, arena, &route);
    route.is_held = own->is_held;
    return route;
}

/* A reclaim leaves rows in the origin that the target lacks, so deletes must still reach it. */
void route_for_writes(const Route *route, bool deletes, Arena *arena, Layout *first, Layout *second)
{
    *first = route->layout;
    *second = (Layout){0};
    for (size_t i = 0; i < route->passage_count; i++) {
        const Passage *passage = &route->passages[i];

        if (writes_both(passage->stage)) {
            *first = layout_overlay(*first, passage->source, arena);
            *second = layout_overlay(*second, passage->target, arena);
        } else if (deletes && passage->stage == STAGE_DETACHED) {
            Layout origin = layout_at_home(passage->source, HOME_ORIGIN, arena);

            *first = layout_overlay(*first, origin, arena);
            *second = layout_overlay(*second, layout_within(passage->target, origin, arena), arena);
        }
    }
}

static Layout other_sides(const Route *route, Stage earliest, Stage latest, Span span, Arena *arena)
{
    Layout layout = {0};

    for (size_t i = 0; i < route->passage_count; i++) {
        const Passage *passage = &route->passages[i];
        Layout side = reads_target(passage->stage) ? passage->source : passage->target;

        if (passage->stage >= earliest && passage->stage <= latest &&
            layout_find(side, span, false) != NULL) {
            layout = layout_overlay(layout.count > 0 ? layout : route->layout, side, arena);
        }
    }
    return layout;
}

Layout route_other_side(const Route *route, Stage stage, Span span, Arena *arena)
{
    return other_sides(route, stage, stage, span, arena);
}

Layout route_either_way(const Route *route, Span span, Arena *arena)
{
    return other_sides(route, STAGE_MIRRORED, STAGE_SWITCHED, span, arena);
}

const Passage *route_passage(const Route *route, int64_t generation)
{
    for (size_t i = 0; i < route_move_count(route); i++) {
        if (route_move(route, i)->generation == generation) {
            return route_move(route, i);
        }
    }
    return NULL;
}

static bool layout_reaches(Layout layout, Home home, Span span)
{
    const Segment *last = layout_find(layout, span, true);

    for (const Segment *segment = layout_find(layout, span, false); last != NULL && segment <= last;
         segment++) {
        if (segment->home == home) {
            return true;
        }
    }
    return false;
}

bool route_reaches(const Route *route, Home home, Span span)
{
    bool reaches = layout_reaches(route->layout, home, span);

    for (size_t i = 0; !reaches && i < route->passage_count; i++) {
        const Passage *passage = &route->passages[i];

        reaches = passage->stage != STAGE_CLAIMED && (layout_reaches(passage->source, home, span) ||
                                                      layout_reaches(passage->target, home, span));
    }
    return reaches;
}

static int64_t newest_of(Layout layout, int64_t newest)
{
    for (size_t i = 0; i < layout.count; i++) {
        newest = MAX_OF(newest, layout.segments[i].generation);
    }
    return newest;
}

int64_t route_newest_generation(const Route *route)
{
    int64_t newest = newest_of(route->layout, 0);

    for (size_t i = 0; i < route->passage_count; i++) {
        if (route->passages[i].stage != STAGE_CLAIMED) {
            newest = newest_of(route->passages[i].target, newest);
        }
    }
    return newest;
}

size_t route_size(const Route *route)
{
    size_t segments = route->layout.count;

    for (size_t i = 0; i < route_move_count(route); i++) {
        segments += route_move(route, i)->source.count + route_move(route, i)->target.count;
    }
    return route_move_count(route) * sizeof(Passage) + segments * sizeof(Segment) +
           route->slot_count_count * sizeof(uint32_t);
}

static Layout copy_layout(Layout layout, Segment **next)
{
    Layout copy = {*next, layout.count};

    if (layout.count > 0) {
        *next = mempcpy(*next, layout.segments, layout.count * sizeof(Segment));
    }
    return copy;
}

Route route_copy(const Route *route, void *memory)
{
    Passage *passages = memory;
    Segment *next = (Segment *)(passages + route_move_count(route));
    Route copy = *route;

    copy.passages = passages;
    copy.formers = passages + route->passage_count;
    copy.layout = copy_layout(route->layout, &next);
    for (size_t i = 0; i < route_move_count(route); i++) {
        passages[i] = *route_move(route, i);
        passages[i].source = copy_layout(passages[i].source, &next);
        passages[i].target = copy_layout(passages[i].target, &next);
    }
    copy.slot_counts = memcpy(next, route->slot_counts, route->slot_count_count * sizeof(uint32_t));
    return copy;
}
