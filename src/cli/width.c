/* pail width */
#include "cli/command.h"
#include "cli/listing.h"
#include "cli/quantity.h"
#include "cli/selection.h"
#include "table/recut.h"
#include "table/route.h"

static const Heading headings[] = {
    {"tenant", TYPE_TEXT},   {"from", TYPE_TEXT},
    {"to", TYPE_TEXT},       {"width", TYPE_TEXT},
    {"shards", TYPE_BIGINT}, {"generation", TYPE_BIGINT},
    {"set_by", TYPE_TEXT},   {0},
};

static Cell show_bound(Instant instant, Arena *arena)
{
    if (instant == INSTANT_FIRST || instant == INSTANT_END) {
        return CELL_NULL;
    }
    return listing_text(selection_show_moment((Moment)instant * NANOS_PER_MILLI, arena));
}

static const char *who_set(const Segment *segment, Layout defaults)
{
    if (layout_segment_at(defaults, segment->span.from)->generation == segment->generation) {
        return "default";
    }
    return segment->pinned ? "hand" : "pail";
}

static Status list_segments(Session *session, const Cell *tenant, bool with_defaults, Arena *arena,
                            Error *error)
{
    Route route;
    Route defaults;

    TRY(route_look_up(session->table, NULL, arena, &defaults, error));
    TRY(route_look_up(session->table, tenant, arena, &route, error));
    for (size_t i = 0; i < route.layout.count; i++) {
        const Segment *segment = &route.layout.segments[i];
        const char *setter = who_set(segment, defaults.layout);
        Label width = width_name(segment->cut.width);
        Cell cells[] = {
            selection_show_tenant(session->table, tenant, arena),
            show_bound(segment->span.from, arena),
            show_bound(segment->span.to, arena),
            listing_text(width.text),
            cell_of_bigint(arena, segment->cut.shards),
            cell_of_bigint(arena, segment->generation),
            listing_text(setter),
        };

        if (with_defaults || strcmp(setter, "default") != 0) {
            TRY(listing_add(session, cells, error));
        }
    }
    return STATUS_OK;
}

static Status list_record(void *context, const ControlRecord *record, Error *error)
{
    Session *session = context;
    Arena arena = {0};
    const Cell *tenant = registry_tenant(session->table, record->key, &arena);
    Status status =
        tenant == NULL ? STATUS_OK : list_segments(session, tenant, false, &arena, error);

    arena_destroy(&arena);
    return status;
}

static Status read_bound(Session *session, Option option, Instant *instant, Error *error)
{
    const Moment *moment;

    TRY(selection_moment(session, option, &moment, error));
    if (moment != NULL) {
        *instant = instant_clamp(wide_divide_up(*moment, NANOS_PER_MILLI));
    }
    return STATUS_OK;
}

static Status plan_change(Session *session, Layout layout, Span *span, Cut *cut, Error *error)
{
    const char *width = session_operand(session, 1);
    Instant now = clock_wall_micros() / 1000;
    const Segment *current = layout_segment_at(layout, now);
    uint64_t shards = 1;

    span->from = MIN_OF(segment_bucket_at(current, now).span.to, current->span.to);
    span->to = INSTANT_END;
    TRY(read_bound(session, OPTION_FROM, &span->from, error));
    TRY(read_bound(session, OPTION_TO, &span->to, error));
    if (span_is_empty(*span)) {
        return MISUSE(error, "--to must be later than --from, which is the next boundary unless "
                             "you give it");
    }

    *cut = layout_segment_at(layout, span->from)->cut;
    TRY(option_count(&session->arguments, OPTION_SHARDS, 1, MAX_SHARDS, &shards, error));
    cut->shards = (int)shards;
    return width == NULL ? STATUS_OK : width_parse(width, &cut->width, error);
}

static bool is_already_so(Layout layout, Span span, Cut cut)
{
    const Segment *segment = layout_segment_at(layout, span.from);

    return segment->pinned && segment->span.to >= span.to && cuts_equal(segment->cut, cut);
}

static Status change_width(Session *session, const Cell *tenant, Error *error)
{
    Span span;
    Recut recut = {.tenant = tenant, .spans = &span, .span_count = 1, .pinned = true};
    Route route;

    TRY(route_look_up(session->table, tenant, &session->arena, &route, error));
    TRY(plan_change(session, route.layout, &span, &recut.cut, error));
    if (is_already_so(route.layout, span, recut.cut)) {
        return STATUS_OK;
    }

    TRY(recuts_apply(session->table, &recut, 1, error));
    if (recut.outcome == RECUT_HAS_ROWS) {
        return FAIL(error, "the tenant has rows in that time, and a width can only be set for time "
                           "that has none: give a --from after its newest row (see pail latest)");
    }
    if (recut.outcome == RECUT_OVERTAKEN) {
        return FAIL(error, "another process wrote into that time, or changed its width, meanwhile: "
                           "nothing was changed");
    }
    return STATUS_OK;
}

static Status run_width(Session *session, Error *error)
{
    bool changes = session_operand(session, 1) != NULL || session_option(session, OPTION_SHARDS);
    const Cell *tenant;

    if (!changes && (session_option(session, OPTION_FROM) || session_option(session, OPTION_TO))) {
        return MISUSE(error, "--from and --to go with a width or --shards");
    }
    TRY(listing_start(session, headings, error));
    TRY(session_open_table(session, error));
    TRY(selection_tenant(session, changes, &tenant, error));
    if (changes) {
        TRY(change_width(session, tenant, error));
    }
    if (tenant != NULL) {
        TRY(list_segments(session, tenant, true, &session->arena, error));
    } else {
        TRY(registry_each(session->table, list_record, session, error));
    }
    return listing_finish(session, NULL, error);
}

const Command width_command = {
    .name = "width",
    .synopsis = "TABLE [--tenant V] [W] [--shards N] [--from T] [--to T]",
    .summary = "show or set a tenant's bucket width and shards",
    .description =
        "Shows how a tenant's time is cut; without --tenant, every width that is not the default.\n"
        "With W or --shards it sets them for time that holds no rows yet, by default from the "
        "next\n"
        "boundary on. W is 1y, 1mo, 1w, 1d, or hours or minutes that divide a day.",
    .examples = "  pail width events --tenant acme\n"
                "  pail width events --tenant acme 1d\n"
                "  pail width events --tenant acme 4h --shards 8 --from 2030-11-27 --to 2030-12-01",
    .fewest_operands = 1,
    .most_operands = 2,
    .options = WITH(TENANT) | WITH(SHARDS) | RANGE_OPTIONS | LIST_OPTIONS | WITH(YES),
    .run = run_width,
};
