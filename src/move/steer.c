/*
 * A move leaves a phase only when that is settled, so no two nodes are ever more than one phase
 * apart. What the operator asks for is only a wish in the record, which is acted on here.
 */
#include "move/steer.h"

#include "move/expiry.h"
#include "move/repair.h"
#include "move/settle.h"
#include "move/share.h"
#include "runtime/fault.h"
#include "table/barrier.h"
#include "table/format.h"
#include "table/markers.h"
#include "table/origin.h"
#include "table/shadow.h"

#include <inttypes.h>

enum { MOST_FAILURES = 3 };

/* An ALTER may have brought in a column that a copy would leave behind. */
static Status check_origin(const Helm *helm, Error *error)
{
    if (store_is_cluster(helm->table->store) && origin_follow(helm->table, error) != STATUS_OK) {
        return STATUS_FAILED;
    }
    return helm->table->is_outdated ? CONFLICT(error, "the table has been altered") : STATUS_OK;
}

/* From here on the origin cannot have its rows back. */
static Status note_departure(const Helm *helm, Error *error)
{
    Store *store = helm->table->store;
    Definition definition;

    TRY(definition_read(store, helm->table->name, helm->arena, &definition, error));
    if (!definition.adopted || definition.has_left_origin) {
        return STATUS_OK;
    }
    definition.has_left_origin = true;
    return definition_write(store, &definition, error);
}

static Status write_next_step(const Helm *helm, Error *error)
{
    helm->move->orders.step++;
    helm->move->waiting = NULL;
    FAULT_POINT("steer.before_step", error);
    return move_write(helm->table->store, helm->move, error);
}

/* Every node mirrors by now, and has to learn since when. */
static void note_mirroring(const Helm *helm)
{
    Move *move = helm->move;

    if (move->mirrored_since == 0 && helm->table->store->takes_timestamps) {
        move->mirrored_since =
            move->phase == PHASE_MIRRORING ? clock_write_time() : move->phase_began;
        move->settled = false;
    }
}

static Status enter(const Helm *helm, Phase next, Error *error)
{
    Move *move = helm->move;

    if (!phase_may_follow(move->phase, next)) {
        return FAIL(error, "a move cannot go from %s to %s", phase_names[move->phase],
                    phase_names[next]);
    }
    if (next > PHASE_PLANNED && next <= PHASE_CLOSING) {
        TRY(check_origin(helm, error));
    }
    if (next == PHASE_CLOSING) {
        TRY(note_departure(helm, error));
    }
    move->settled = !phase_has_ended(next) && phase_stage(next) == phase_stage(move->phase);
    if (next >= PHASE_COPYING && next <= PHASE_CLOSING) {
        note_mirroring(helm);
    }
    move->phase = next;
    move->phase_began = clock_wall_micros();
    return write_next_step(helm, error);
}

/* A new generation gets round whatever is in the way. A plain table has no generations. */
static Status fail_attempt(const Helm *helm, const char *cause, Error *error)
{
    Move *move = helm->move;
    bool tries_again = ++move->failures < MOST_FAILURES && move->orders.kind != MOVE_RELEASE;

    move->wish = tries_again ? WISH_RESTART : WISH_ROLLBACK;
    move->note = arena_printf(helm->arena, "attempt %d was rolled back: %s", move->failures, cause);
    return enter(helm, PHASE_REVERTING, error);
}

static Status start_again(const Helm *helm, Error *error)
{
    Store *store = helm->table->store;
    Move *move = helm->move;

    TRY(shares_remove(store, &move->orders, error));
    TRY(mirror_forget_all(helm->table, move->orders.generation, error));
    TRY(state_reserve(store, COUNTER_GENERATIONS, 1, &move->orders.generation, error));
    move->wish = WISH_NONE;
    move->mirrored_since = 0;
    move->needs_repair = move->needs_mending = false;
    return enter(helm, PHASE_PLANNED, error);
}

/* NULL if no row differs. */
static const char *name_rows(const Helm *helm, const char *what, const Findings *findings)
{
    if (findings->differing == 0) {
        return NULL;
    }
    return arena_printf(helm->arena, "%" PRIu64 " %s %s; the first, %s", findings->differing,
                        findings->differing == 1 ? "row" : "rows", what, findings->first);
}

/* A write that failed after its rows were verified must not be lost in the switch. */
static Status switch_reads(const Helm *helm, Error *error)
{
    Move *move = helm->move;
    Repair repair;

    FAULT_POINT("steer.before_switch", error);
    TRY(repair_run(helm->table, move, helm->arena, &repair, error));
    move->findings.mended += repair.findings.mended;
    if (repair.findings.differing > 0) {
        return fail_attempt(helm, name_rows(helm, "could not be mended", &repair.findings), error);
    }
    if (repair.unknown.count == 0) {
        move->needs_repair = true;
        return enter(helm, PHASE_COMPLETED, error);
    }
    TRY(move->phase == PHASE_VERIFYING ? write_next_step(helm, error)
                                       : enter(helm, PHASE_VERIFYING, error));
    return repair_forget_unknown(helm->table, move, &repair, error);
}

/* For writes that failed during the switch or since. */
static Status repair_switched(const Helm *helm, Repair *repair, Error *error)
{
    Move *move = helm->move;

    TRY(repair_run(helm->table, move, helm->arena, repair, error));
    move->findings.mended += repair->findings.mended;
    move->needs_repair = false;
    move->needs_mending |= repair->unknown.count > 0 && repair_order_mending(move, &move->orders);
    return STATUS_OK;
}

static Status step_past_repair(const Helm *helm, const Repair *repair, Error *error)
{
    TRY(write_next_step(helm, error));
    return repair_forget_unknown(helm->table, helm->move, repair, error);
}

static Status repair_and_go_on(const Helm *helm, Error *error)
{
    Repair repair;

    TRY(repair_switched(helm, &repair, error));
    return step_past_repair(helm, &repair, error);
}

/* Differences are a direct writer's only if no write of pail's own has failed meanwhile. */
static Status conclude_check(const Helm *helm, const Findings *findings, Error *error)
{
    Move *move = helm->move;
    Repair repair;

    if (findings->differing == 0) {
        move->note = NULL;
        return enter(helm, PHASE_CLOSING, error);
    }
    TRY(repair_switched(helm, &repair, error));
    if (!repair.found_any && !move->needs_mending) {
        move->note = name_rows(helm, "of the source and the target did not agree", findings);
        move->wish = WISH_NONE;
    }
    return step_past_repair(helm, &repair, error);
}

static Status conclude_mending(const Helm *helm, const Findings *findings, Error *error)
{
    Move *move = helm->move;

    move->note = name_rows(helm, "of the source and the target did not agree", findings);
    move->needs_mending = false;
    move->wish = move->wish == WISH_MEND ? WISH_NONE : move->wish;
    return write_next_step(helm, error);
}

static Status conclude_verification(const Helm *helm, const Findings *findings, Error *error)
{
    helm->move->findings.source_sum = findings->source_sum;
    helm->move->findings.target_sum = findings->target_sum;
    if (findings->differing > 0) {
        return fail_attempt(helm, name_rows(helm, "could not be mended", findings), error);
    }
    return helm->move->shadow > 0 ? enter(helm, PHASE_SHADOWING, error) : switch_reads(helm, error);
}

static Status conclude_retirement(const Helm *helm, const Findings *findings, Error *error)
{
    if (helm->move->phase == PHASE_DETACHED) {
        helm->move->note = name_rows(helm, "came too late and stayed behind", findings);
        return enter(helm, PHASE_RECLAIMED, error);
    }
    return helm->move->wish == WISH_RESTART ? start_again(helm, error)
                                            : enter(helm, PHASE_ROLLED_BACK, error);
}

Status steer_past_errand(const Helm *helm, const Findings *findings, Error *error)
{
    Move *move = helm->move;
    Errand errand = move_errand(move);

    move->findings.mended += findings->mended;
    switch (errand) {
    case ERRAND_PLAN:
        TRY(markers_provide(helm->table, error));
        move->findings.size = findings->size;
        return enter(helm, PHASE_MIRRORING, error);
    case ERRAND_COPY:
        move->findings.size = findings->size;
        move->source_was_empty = findings->size.rows == 0 && findings->partitions == 0 &&
                                 !move->from_origin && move->orders.kind != MOVE_ARCHIVE;
        if (move->orders.kind == MOVE_ARCHIVE) {
            /* A write that found no object to thaw from must have landed before it is looked for.
             */
            TRY(barrier_pass_aloud(helm->table->node, (News){0}, helm->listen, helm->context,
                                   error));
        }
        return enter(helm, PHASE_VERIFYING, error);
    case ERRAND_VERIFY:
        return conclude_verification(helm, findings, error);
    case ERRAND_RETIRE:
        return conclude_retirement(helm, findings, error);
    case ERRAND_CHECK:
        return conclude_check(helm, findings, error);
    default:
        return conclude_mending(helm, findings, error);
    }
}

/* A tenant's move that has switched has its time to itself, whatever the default then does. */
static Status await_tenant_moves(const Helm *helm, Error *error)
{
    const Move *move = helm->move;
    Moves moves;

    TRY(moves_read(helm->table->store, false, helm->arena, &moves, error));
    for (size_t i = 0; i < moves.count; i++) {
        const Move *other = &moves.items[i];
        bool stands_aside = phase_has_switched(other->phase) && move->orders.kind != MOVE_RELEASE;
        bool is_over = phase_has_ended(other->phase) && other->settled;

        if (!other->orders.table_wide && strcmp(other->table_id, move->table_id) == 0 &&
            layouts_overlap(other->source, move->source) && !stands_aside && !is_over) {
            return WAIT(error, "waiting for move %" PRId64 ", which pail work finishes", other->id);
        }
    }
    return STATUS_OK;
}

static Status watch_shadow_reads(const Helm *helm, Course *course, Error *error)
{
    Store *store = helm->table->store;
    Move *move = helm->move;
    const char *row;

    TRY(shadow_read_report(store, move->orders.generation, helm->arena, &row, error));
    if (row == NULL) {
        if ((clock_wall_micros() - move->phase_began) / MICROS_PER_MILLI >= move->shadow) {
            return switch_reads(helm, error);
        }
        *course = COURSE_IDLE;
        return STATUS_OK;
    }

    move->note = arena_printf(helm->arena, "a shadow read found that (%.256s) differed", row);
    if (move->failures + 1 >= MOST_FAILURES) {
        return fail_attempt(helm, move->note, error);
    }
    move->failures++;
    return enter(helm, PHASE_VERIFYING, error);
}

static Status settle(const Helm *helm, Error *error)
{
    Move *move = helm->move;
    const char *refusal;

    TRY(settle_move(helm->table, move, helm->listen, helm->context, helm->arena, &refusal, error));
    if (refusal == NULL) {
        return STATUS_OK;
    }
    move->note = refusal;
    return enter(helm, PHASE_ROLLED_BACK, error);
}

static Status clear_away(const Helm *helm, Error *error)
{
    Store *store = helm->table->store;

    TRY(shares_remove(store, &helm->move->orders, error));
    TRY(mirror_forget_all(helm->table, helm->move->orders.generation, error));
    TRY(shadow_clear_report(store, helm->move->orders.generation, helm->arena, error));
    FAULT_POINT("steer.before_archive", error);
    return move_archive(store, helm->move, error);
}

static Status plan_expiry(const Helm *helm, Error *error)
{
    TRY(expiry_prepare(helm->table, helm->move, helm->arena, &helm->move->note, error));
    return enter(helm, helm->move->note == NULL ? PHASE_MIRRORING : PHASE_ROLLED_BACK, error);
}

/* To free the source is what archiving, restoring and expiring are for, so they retain none. */
static Status leave_source(const Helm *helm, Error *error)
{
    Move *move = helm->move;
    MoveKind kind = move->orders.kind;
    Instant grace_end = move_grace_end(move, helm->table->schema);
    bool retains = !move->deletes_early && clock_wall_millis() < grace_end &&
                   kind != MOVE_ARCHIVE && kind != MOVE_RESTORE && kind != MOVE_EXPIRE;

    TRY(retains ? format_raise(helm->table->store, &retains, error) : STATUS_OK);
    move->retained_until = retains ? grace_end : 0;
    return enter(helm, retains ? PHASE_RETAINED : PHASE_DETACHED, error);
}

/* Only an expiry has no errand while it is planned, copying or verifying. */
static Status go_forward(const Helm *helm, Course *course, Error *error)
{
    Move *move = helm->move;

    if (move->phase == PHASE_PLANNED && move->orders.table_wide) {
        TRY(await_tenant_moves(helm, error));
    }
    if (move->phase == PHASE_VERIFYING && move->shadow > 0) {
        /* A report is dropped only here, where it is certain that verification has been begun. */
        TRY(shadow_clear_report(helm->table->store, move->orders.generation, helm->arena, error));
    }
    if (move_errand(move) != ERRAND_NONE) {
        *course = COURSE_ERRAND;
        return STATUS_OK;
    }
    switch (move->phase) {
    case PHASE_PLANNED:
        return plan_expiry(helm, error);
    case PHASE_COPYING:
        return enter(helm, PHASE_VERIFYING, error);
    case PHASE_VERIFYING:
        return enter(helm, PHASE_COMPLETED, error);
    case PHASE_MIRRORING:
        return enter(helm, PHASE_COPYING, error);
    case PHASE_SHADOWING:
        return watch_shadow_reads(helm, course, error);
    case PHASE_COMPLETED:
        return move->needs_repair ? repair_and_go_on(helm, error)
                                  : enter(helm, PHASE_CLOSING, error);
    case PHASE_CLOSING:
        return leave_source(helm, error);
    case PHASE_RETAINED:
        return enter(helm, PHASE_DETACHED, error);
    default:
        return enter(helm, PHASE_DISCARDING, error);
    }
}

/* A comparison that began with other columns says nothing of the new ones. */
static Status take_new_schema(const Helm *helm, Error *error)
{
    Move *move = helm->move;
    Errand errand = move_errand(move);

    if (move->orders.revision > helm->table->definition.revision) {
        helm->table->is_outdated = true;
        return CONFLICT(error, "the table has been altered");
    }
    move->orders.revision = helm->table->definition.revision;
    if (move->phase == PHASE_SHADOWING) {
        return enter(helm, PHASE_VERIFYING, error);
    }
    if (errand == ERRAND_VERIFY || errand == ERRAND_CHECK || errand == ERRAND_MEND) {
        return write_next_step(helm, error);
    }
    return move_write(helm->table->store, move, error);
}

Status steer_move(const Helm *helm, Course *course, Error *error)
{
    const Move *move = helm->move;

    *course = COURSE_ON;
    if (!move->settled) {
        return settle(helm, error);
    }
    if (move_is_at_rest(move) || (move->paused && !phase_has_ended(move->phase))) {
        *course = COURSE_IDLE;
        return STATUS_OK;
    }
    if (phase_has_ended(move->phase)) {
        return clear_away(helm, error);
    }
    if (move->wish == WISH_ROLLBACK && move_can_turn_back(move)) {
        return enter(helm, move->phase == PHASE_PLANNED ? PHASE_ROLLED_BACK : PHASE_REVERTING,
                     error);
    }
    if (move->wish == WISH_RESTART && move->phase < PHASE_COMPLETED) {
        return enter(helm, PHASE_REVERTING, error);
    }
    if (move->orders.revision != helm->table->definition.revision) {
        return take_new_schema(helm, error);
    }
    return go_forward(helm, course, error);
}
