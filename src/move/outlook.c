#include "move/outlook.h"

#include "cql/time_format.h"

#include <inttypes.h>

static const char *until(const Move *move, const char *what, Millis span, Arena *arena)
{
    Buffer text = {0};

    buffer_printf(&text, "%s, until ", what);
    timestamp_format((move->phase_began / MICROS_PER_SECOND + span / 1000) * 1000, &text);
    return buffer_finish_string(&text, arena);
}

static const char *find_wait(const Move *move, const Outlook *outlook, Arena *arena)
{
    if (phase_has_ended(move->phase)) {
        return move->waiting;
    }
    if (move->paused) {
        return arena_printf(arena, "paused: pail move %" PRId64 " resume", move->id);
    }
    if (move->waiting != NULL) {
        return move->waiting;
    }
    if (move->phase == PHASE_RETAINED && move_is_at_rest(move)) {
        return until(move, "keeping the source's tombstones",
                     move->retained_until - move->phase_began / MICROS_PER_MILLI, arena);
    }
    if (move_is_at_rest(move)) {
        return move->from_origin
                   ? arena_printf(arena,
                                  "keeping the origin: pail move %" PRId64 " close, or reclaim",
                                  move->id)
                   : until(move, "keeping the source", move->keep, arena);
    }
    if (move->phase == PHASE_SHADOWING) {
        return until(move, "comparing reads", move->shadow, arena);
    }
    return outlook->workers == 0 ? "a worker: pail work" : NULL;
}

static Status add_shares(Store *store, const Move *move, Roster roster, Arena *arena,
                         Outlook *outlook, Error *error)
{
    Shares shares;
    Status status = shares_read(store, move, arena, &shares, error);

    if (status != STATUS_OK) {
        return status == STATUS_CONFLICT ? STATUS_OK : status; /* that errand has just ended */
    }
    outlook->rows = shares.findings.size.rows;
    if (move->phase == PHASE_VERIFYING) {
        outlook->source_sum = shares.findings.source_sum;
        outlook->target_sum = shares.findings.target_sum;
    }
    for (size_t i = 0; i < shares.count; i++) {
        const Share *share = &shares.items[i];

        if (roster_seems_alive(roster_find(roster, share->owner))) {
            outlook->workers++;
            outlook->rate += share->rate;
        }
    }
    return STATUS_OK;
}

Status outlook_read(Store *store, const Move *move, Roster roster, Arena *arena, Outlook *outlook,
                    Error *error)
{
    *outlook = (Outlook){.total = move->findings.size.rows,
                         .left = -1,
                         .source_sum = move->findings.source_sum,
                         .target_sum = move->findings.target_sum};
    if (move_errand(move) != ERRAND_NONE) {
        TRY(add_shares(store, move, roster, arena, outlook, error));
    } else if (move->phase == PHASE_SHADOWING || phase_has_switched(move->phase)) {
        outlook->rows = outlook->total;
    }
    if (outlook->rate > 0 && (move->phase == PHASE_COPYING || move->phase == PHASE_VERIFYING)) {
        uint64_t rows = outlook->total - MIN_OF(outlook->rows, outlook->total);

        rows += move->phase == PHASE_COPYING ? outlook->total : 0;
        outlook->left = (Millis)(rows * 1000 / outlook->rate) + move->shadow;
    }
    outlook->waiting = find_wait(move, outlook, arena);
    return STATUS_OK;
}
