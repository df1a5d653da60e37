#include "autopilot/enact.h"

#include "autopilot/wording.h"
#include "move/proposal.h"
#include "move/rehearsal.h"
#include "move/start.h"
#include "move/wish.h"
#include "table/recut.h"

#include <inttypes.h>

enum { PATIENCE_GROWTH = 4 };

#define LONGEST_PATIENCE (400 * MILLIS_PER_DAY)

static Layout find_source(const Hearing *hearing)
{
    const Decision *decision = &hearing->decision;
    Arena *arena = hearing->arena;
    Layout asked = layout_clip(hearing->route.layout, decision->span, arena);

    if (decision->measure == MEASURE_MIGRATE) {
        return layout_at_home(hearing->route.layout, HOME_ORIGIN, arena);
    }
    if (decision->measure == MEASURE_WIDEN) {
        return layout_unpinned(asked, arena);
    }

    Layout own = layout_clip(hearing->live, decision->span, arena);

    if (decision->measure == MEASURE_SPLIT) {
        return own;
    }
    return layout_overlay(layout_wider_than(layout_unpinned(asked, arena), decision->cut, arena),
                          own, arena);
}

static Move propose(const Hearing *hearing, const Case *open)
{
    Measure measure = hearing->decision.measure;
    MoveKind kind = measure == MEASURE_SPLIT     ? MOVE_SPLIT
                    : measure == MEASURE_MIGRATE ? MOVE_MIGRATE
                                                 : MOVE_RESIZE;
    Arena *arena = hearing->arena;
    Move move =
        proposal_begin(hearing->desk->table, hearing->tenant, kind,
                       arena_printf(arena, "autopilot: %s", case_describe(open, arena)), arena);

    move.by_autopilot = true;
    move.source = find_source(hearing);
    move.from_origin = kind == MOVE_MIGRATE;
    if (kind == MOVE_MIGRATE) {
        move.orders.goal.strategy = STRATEGY_FIT;
        return move;
    }
    move.orders.goal.cut = hearing->decision.cut;
    move.orders.goal.strategy = kind == MOVE_SPLIT ? STRATEGY_TIME : STRATEGY_AS_ASKED;

    /* A source that is kept goes on getting writes, and so would go on growing. */
    if (kind == MOVE_RESIZE || hearing->decision.span.to > move.orders.goal.now) {
        move.keep = 0;
    }
    return move;
}

static Status hold(Case *open, Standing standing, const char *obstacle)
{
    open->standing = standing;
    open->decision.obstacle = obstacle;
    return STATUS_OK;
}

static Status wait_for_rival(const Hearing *hearing, const Move *rival, Case *open, Error *error)
{
    Arena *arena = hearing->arena;
    bool is_kept = move_is_at_rest(rival);

    if (is_kept && rival->from_origin) {
        return hold(open, STANDING_HELD,
                    arena_printf(arena,
                                 "move %" PRId64 " keeps that time in the origin: run pail move "
                                 "%" PRId64 " reclaim",
                                 rival->id, rival->id));
    }
    if (is_kept) {
        TRY(wish_for(hearing->desk->table->store, rival->id, WISH_RECLAIM, false, error));
        hearing->desk->has_moves = false;
    }
    return hold(open, STANDING_WAITING,
                arena_printf(arena, "move %" PRId64 " has some of the same time", rival->id));
}

static Status find_obstacle(const Hearing *hearing, Case *open, Error *error)
{
    Desk *desk = hearing->desk;
    Move proposal = propose(hearing, open);
    size_t objection_count = 0;
    Objection *objections;
    bool has_room;

    if (proposal.from_origin && !desk->rules.accepts_objections) {
        TRY(rehearsal_list(desk->table->store, &desk->table->definition, hearing->arena,
                           &objections, &objection_count, error));
    }
    if (objection_count > 0) {
        return hold(open, STANDING_HELD,
                    "applications send statements that pail would then refuse: pail migrate "
                    "lists them, and asks");
    }
    TRY(desk_has_room(desk, hearing->decision.measure, &has_room, error));

    const Move *rival = start_find_rival(&desk->moves, &proposal, &hearing->route);

    if (rival != NULL) {
        return wait_for_rival(hearing, rival, open, error);
    }
    return has_room ? STATUS_OK : hold(open, STANDING_QUEUED, "other moves come first");
}

Status enact_prepare(const Hearing *hearing, Case *open, Error *error)
{
    const Decision *decision = &hearing->decision;
    Layout own = layout_clip(hearing->live, decision->span, hearing->arena);

    open->decision = *decision;
    open->standing = STANDING_STARTED;
    if (decision->obstacle != NULL) {
        return hold(open, STANDING_HELD, decision->obstacle);
    }
    if (decision->measure != MEASURE_MIGRATE &&
        layout_unpinned(own, hearing->arena).count < own.count) {
        return hold(open, STANDING_HELD, "its width was set by hand");
    }
    if (!hearing->desk->rules.acts) {
        return hold(open, STANDING_ADVISED, NULL);
    }
    return decision->measure == MEASURE_SLOTS ? STATUS_OK : find_obstacle(hearing, open, error);
}

/* A tenant that has to be narrowed soon after it was widened is waited for longer next time. */
static Status remember_change(const Hearing *hearing, Error *error)
{
    Table *table = hearing->desk->table;
    Instant now = clock_wall_millis();
    Dossier dossier;

    TRY(dossier_read(table, hearing->subject.key, &dossier, error));
    if (hearing->decision.measure == MEASURE_WIDEN) {
        dossier.widened_at = now;
    } else {
        if (dossier.widened_at > now - PATIENCE_GROWTH * dossier.patience) {
            dossier.patience = MIN_OF(dossier.patience * PATIENCE_GROWTH, LONGEST_PATIENCE);
        }
        dossier.widened_at = 0;
        dossier.watched_since = now;
    }
    return dossier_write(table, hearing->subject.key, &dossier, error);
}

static Status add_slots(const Hearing *hearing, Case *open, Error *error)
{
    Recut recut = {hearing->tenant, .slot_count = hearing->decision.slot_count};

    TRY(recuts_apply(hearing->desk->table, &recut, 1, error));
    open->standing = STANDING_DONE;
    return recut.outcome == RECUT_DONE ? STATUS_OK : CONTROL_CONFLICT(error);
}

Status enact_start(const Hearing *hearing, Case *open, Error *error)
{
    Desk *desk = hearing->desk;
    MoverSettings settings = mover_usual_settings(desk->table->store);

    if (hearing->decision.measure == MEASURE_SLOTS) {
        return add_slots(hearing, open, error);
    }

    Move move = propose(hearing, open);

    desk->has_moves = false;
    TRY(start_move(desk->table, &move, &settings, error));
    open->move = move.id;
    return hearing->decision.span.to == INSTANT_END ? remember_change(hearing, error) : STATUS_OK;
}
