/* pail width */
#include "cli/command.h"
#include "cli/listing.h"
#include "cli/move_options.h"
#include "cli/option_values.h"
#include "cli/selection.h"
#include "cli/terminal.h"
#include "move/plan/proposal.h"
#include "table/router.h"
#include "table/tenants.h"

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
    return listing_text(selection_show_instant(instant, arena));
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
        const char *setter = segment_setter(segment, defaults.layout);
        Label width = segment_width_name(segment);
        Cell cells[] = {
            tenant_show(session->table, tenant, arena),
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

static Status propose_resize(Session *session, const void *context, Move *proposal, Error *error)
{
    const Cell *tenant = context;
    const char *width = session_operand(session, 1);
    uint64_t shards = 1;
    Route route;

    TRY(route_look_up(session->table, tenant, &session->arena, &route, error));
    Span span = {layout_next_boundary(route.layout, proposal->spec.goal.now), INSTANT_END};

    TRY(selection_span(session, &span, error));
    TRY(option_count(&session->arguments, OPTION_SHARDS, 1, MAX_SHARDS, &shards, error));

    Cut cut = {layout_segment_at(route.layout, span.from)->cut.width, (int)shards};
    if (width != NULL) {
        TRY(width_parse(width, &cut.width, error));
    }
    return proposal_resize(session->table, span, cut, session_option(session, OPTION_UNPIN) == NULL,
                           &session->arena, proposal, error);
}

static Status change_width(Session *session, const Cell *tenant, Error *error)
{
    Arena *arena = &session->arena;
    const char *asked = proposal_describe_resize(
        session_operand(session, 1), session_option(session, OPTION_SHARDS),
        session_option(session, OPTION_UNPIN) != NULL, arena);
    Move move = proposal_begin(session->table, tenant, MOVE_RESIZE,
                               moving_with_range(session, asked), arena);

    TRY(moving_carry_out(session, propose_resize, tenant, &move, error));
    if (move.id != 0) {
        terminal_tell(moving_describe(&move, arena));
    }
    return STATUS_OK;
}

static Status run_width(Session *session, Error *error)
{
    bool changes = session_operand(session, 1) != NULL || session_option(session, OPTION_SHARDS) ||
                   session_option(session, OPTION_UNPIN);
    const Cell *tenant;

    if (!changes && (session_option(session, OPTION_FROM) || session_option(session, OPTION_TO))) {
        return MISUSE(error, "--from and --to go with a width or --shards");
    }
    TRY(listing_start(session, headings, error));
    TRY(session_open_table(session, error));
    TRY(selection_tenant(session, changes, &tenant, error));
    if (changes) {
        TRY(selection_confirm_if_unknown(session, tenant, error));
        TRY(change_width(session, tenant, error));
    } else {
        selection_warn_if_unknown(session, tenant);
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
        "With W or --shards it sets them, by default from the next boundary on, and moves any "
        "rows\n"
        "of that time while they are in use. W is 1y, 1mo, 1w, 1d, or hours or minutes that\n"
        "divide a day.",
    .examples = "  pail width events --tenant acme\n"
                "  pail width events --tenant acme 1d\n"
                "  pail width events --tenant acme 4h --shards 8 --from now\n"
                "  pail width events --tenant acme 1w --from 2024 --to 2026",
    .fewest_operands = 1,
    .most_operands = 2,
    .options =
        WITH(TENANT) | WITH(SHARDS) | WITH(UNPIN) | RANGE_OPTIONS | LIST_OPTIONS | MOVE_OPTIONS,
    .run = run_width,
};
