#include "autopilot/review.h"

#include "autopilot/enact.h"
#include "autopilot/wording.h"
#include "runtime/fault.h"
#include "runtime/log.h"
#include "table/tenants.h"

enum { FIRST_BACKOFF = 10000, BACKOFF_GROWTH = 4, HOLDING_PERIOD = 10000 };

#define LONGEST_BACKOFF MILLIS_PER_DAY
#define ADVICE_PERIOD (5 * MILLIS_PER_MINUTE)

static Status save(const Hearing *hearing, Case *open, Error *error)
{
    const Table *table = hearing->desk->table;

    hearing->desk->has_filed = true;
    return docket_write(table->store, table->definition.id, open, error);
}

/* The log gets no tenant, and no failure's cause, which may name a row. */
static Status record(const Hearing *hearing, Case *decided, Error *error)
{
    const Table *table = hearing->desk->table;
    const Decision *decision = &decided->decision;
    Arena *arena = hearing->arena;
    bool has_failed = decided->standing == STANDING_FAILED;
    json_t *fields = json_pack(
        "{s:s, s:s, s:s, s:I, s:I, s:I, s:I, s:s*}",
        /* clang-format off */
        "table", table->name,
        "standing", standing_names[decided->standing],
        "measure", measure_names[decision->measure],
        "rows", (json_int_t)decision->size.rows,
        "bytes", (json_int_t)decision->size.bytes,
        "rows_per_day", (json_int_t)decision->per_day.rows,
        "move", (json_int_t)decided->move,
        "obstacle", has_failed ? NULL : decision->obstacle
        /* clang-format on */
    );

    log_write(
        has_failed ? LEVEL_ERROR : LEVEL_INFO, "decision",
        arena_printf(arena, "%s; %s", case_describe(decided, arena), case_explain(decided, arena)),
        fields);
    decided->at = clock_wall_millis();
    return journal_add(table->store, table->definition.id, decided, error);
}

static Status fail(const Hearing *hearing, Case *open, const char *cause, int64_t least_wait,
                   Error *error)
{
    int64_t wait = FIRST_BACKOFF;

    for (int i = 0; i < open->failures && wait < LONGEST_BACKOFF; i++) {
        wait *= BACKOFF_GROWTH;
    }
    wait = MAX_OF(wait, least_wait);
    open->failures++;
    open->standing = STANDING_FAILED;
    open->decision.obstacle = arena_string(hearing->arena, bytes_of_string(cause));
    open->due = clock_wall_millis() + MIN_OF(wait, LONGEST_BACKOFF);
    TRY(record(hearing, open, error));
    return save(hearing, open, error);
}

static bool is_under_way(const Desk *desk, int64_t id)
{
    for (size_t i = 0; i < desk->moves.count; i++) {
        const Move *move = &desk->moves.items[i];

        if (move->id == id) {
            return !move_is_at_rest(move);
        }
    }
    return false;
}

/* Leaves the case started, failed or done. */
static Status follow_move(const Hearing *hearing, Case *open, Error *error)
{
    const Decision *decision = &open->decision;
    Move move;

    TRY(desk_read_moves(hearing->desk, error));
    if (is_under_way(hearing->desk, open->move)) {
        return STATUS_OK;
    }
    if (move_read(hearing->desk->table->store, open->move, hearing->arena, &move, error) !=
        STATUS_OK) {
        return fail(hearing, open, error->message, 0, error);
    }
    if (move.phase == PHASE_ROLLED_BACK) {
        return move.note != NULL
                   ? fail(hearing, open, move.note, 0, error)
                   : fail(hearing, open, "it was rolled back by hand", LONGEST_BACKOFF, error);
    }
    if (!phase_has_switched(move.phase)) {
        return STATUS_OK;
    }
    open->standing = STANDING_DONE;
    TRY(record(hearing, open, error));

    Span starts = {bucket_span(decision->cut.width, decision->span.from).from, decision->span.to};

    return judge_span(hearing, starts, error);
}

/* A bucket is counted again just before its move starts. */
static Status decide(Hearing *hearing, Case *open, Error *error)
{
    for (bool must_count = false;; must_count = true) {
        TRY(judge_subject(hearing, must_count, error));
        if (hearing->decision.measure == MEASURE_NONE) {
            open->standing = hearing->awaits_switch ? STANDING_WAITING : STANDING_NONE;
            return STATUS_OK;
        }
        TRY(enact_prepare(hearing, open, error));
        if (open->standing != STANDING_STARTED || hearing->is_confirmed || must_count) {
            return STATUS_OK;
        }
    }
}

/* A case is closed at its move's switch, so a rollback after that shows only in the moves. */
static Status find_rollback(const Hearing *hearing, bool *is_found, Error *error)
{
    const Table *table = hearing->desk->table;
    Moves moves;

    TRY(moves_read(table->store, true, hearing->arena, &moves, error));
    for (size_t i = 0; i < moves.count; i++) {
        const Move *move = &moves.items[i];

        *is_found |= move->by_autopilot && move->phase == PHASE_ROLLED_BACK && move->note == NULL &&
                     move->phase_began / MICROS_PER_MILLI > clock_wall_millis() - LONGEST_BACKOFF &&
                     strcmp(move->table_id, table->definition.id) == 0 &&
                     bytes_equal(move->key, hearing->subject.key) &&
                     spans_overlap(layout_span(move->source), hearing->decision.span);
    }
    return STATUS_OK;
}

static Status start(const Hearing *hearing, Case *open, Error *error)
{
    bool was_rolled_back = false;

    if (hearing->decision.measure == MEASURE_SPLIT ||
        hearing->decision.measure == MEASURE_MIGRATE) {
        TRY(find_rollback(hearing, &was_rolled_back, error));
    }
    if (was_rolled_back) {
        return FAIL(error, "it was rolled back by hand, less than a day ago");
    }
    FAULT_POINT("autopilot.before_move", error);
    return enact_start(hearing, open, error);
}

static Status carry_on(Hearing *hearing, Case *open, Error *error)
{
    Case before = *open;
    Instant now = clock_wall_millis();

    open->move = 0;
    if (decide(hearing, open, error) != STATUS_OK ||
        (open->standing == STANDING_STARTED && start(hearing, open, error) != STATUS_OK)) {
        return fail(hearing, open, error->message, 0, error);
    }

    bool is_new =
        open->standing != before.standing || open->decision.measure != before.decision.measure;
    bool is_noteworthy = open->standing == STANDING_ADVISED || open->standing == STANDING_HELD ||
                         open->standing >= STANDING_STARTED;

    if (is_noteworthy && (is_new || open->standing == STANDING_DONE)) {
        TRY(record(hearing, open, error));
    }
    if (open->standing == STANDING_DONE || open->standing == STANDING_NONE) {
        return before.standing == STANDING_NONE ? STATUS_OK
                                                : save(hearing, &(Case){open->subject}, error);
    }
    if (!is_new && (!is_noteworthy || now < before.due)) {
        return STATUS_OK;
    }
    open->at = is_new ? now : open->at;
    open->due = now + (open->standing == STANDING_ADVISED ? ADVICE_PERIOD : HOLDING_PERIOD);
    return save(hearing, open, error);
}

Status review_subject(Desk *desk, const Subject *subject, Arena *arena, Case *outcome, Error *error)
{
    Table *table = desk->table;
    Hearing hearing = {desk, *subject, registry_tenant(table, subject->key, arena), arena};

    TRY(docket_read(table->store, table->definition.id, subject, arena, outcome, error));
    outcome->tenant = arena_string(arena, tenant_show(table, hearing.tenant, arena));
    if (outcome->standing == STANDING_STARTED) {
        TRY(follow_move(&hearing, outcome, error));
    }
    if (outcome->standing == STANDING_STARTED ||
        (outcome->standing == STANDING_FAILED && clock_wall_millis() < outcome->due)) {
        return STATUS_OK;
    }
    return carry_on(&hearing, outcome, error);
}

Status review_is_due(Desk *desk, const Case *open, bool *is_due, Error *error)
{
    switch (open->standing) {
    case STANDING_STARTED:
        TRY(desk_read_moves(desk, error));
        *is_due = !is_under_way(desk, open->move);
        return STATUS_OK;
    case STANDING_QUEUED:
        return desk_has_room(desk, open->decision.measure, is_due, error);
    default:
        *is_due = clock_wall_millis() >= open->due || open->standing == STANDING_WAITING ||
                  (open->standing == STANDING_ADVISED && desk->rules.acts);
        return STATUS_OK;
    }
}
