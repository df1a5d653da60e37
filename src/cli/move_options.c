#include "cli/move_options.h"

#include "cli/option_values.h"
#include "cli/terminal.h"
#include "control/record.h"
#include "cql/text/time_format.h"
#include "move/run/move_command.h"
#include "move/run/start.h"
#include "runtime/show.h"
#include "table/tenants.h"

#include <inttypes.h>

static void show_progress(const Move *move, const WorkUnits *units)
{
    bool is_planning = move->phase == PHASE_PLANNED;
    Progress progress = {
        .activity = is_planning ? "planning" : phase_names[move->phase],
        .rows = units->findings.size.rows,
        .done = units->findings.size.rows,
        .total = is_planning || move_pass(move) == PASS_RECLAIM ? 0 : move->findings.size.rows,
    };

    terminal_show_progress(&progress);
}

Status moving_settings(const Session *session, MoveWorkerSettings *settings, Error *error)
{
    *settings = move_worker_default_settings(session->store);
    settings->listen = show_progress;

    uint64_t jobs = settings->jobs;
    TRY(option_count(&session->arguments, OPTION_JOBS, 1, MOST_JOBS, &jobs, error));
    settings->jobs = jobs;
    return STATUS_OK;
}

Status moving_runner(const Session *session, MoveRunner *runner, Error *error)
{
    runner->table = session->table;
    TRY(moving_settings(session, &runner->settings, error));
    return option_max_rate(&session->arguments, &runner->max_rate, error);
}

Status moving_run(Session *session, int64_t id, Move *move, Error *error)
{
    MoveWorkerSettings settings;

    TRY(moving_settings(session, &settings, error));
    TRY(move_worker_run(session->table, id, &settings, &session->arena, move, error));
    terminal_clear_progress();
    return STATUS_OK;
}

static Status apply_options(Session *session, Move *move, Error *error)
{
    const Arguments *arguments = &session->arguments;
    uint64_t ranges = move->spec.range_count;

    TRY(option_max_rate(arguments, &move->max_rate, error));
    TRY(option_count(arguments, OPTION_RANGES, 1, SECTOR_COUNT, &ranges, error));
    move->spec.range_count = ranges;
    TRY(option_duration_or_zero(arguments, OPTION_KEEP, &move->keep, error));
    move->deletes_early = move->keep == 0 && session_option(session, OPTION_KEEP) != NULL;
    return option_duration_or_zero(arguments, OPTION_SHADOW, &move->shadow, error);
}

Status moving_check_options(Session *session, Error *error)
{
    MoveWorkerSettings settings;

    TRY(moving_settings(session, &settings, error));
    return apply_options(session, &(Move){0}, error);
}

static Status take_up(Session *session, const Move *earlier, Move *move, Error *error)
{
    *move = *earlier;
    if (!phase_has_switched(move->phase)) {
        terminal_tell(arena_printf(&session->arena, "taking up move %" PRId64 ", which is %s",
                                   move->id, move->paused ? "paused" : phase_names[move->phase]));
    }
    if (session_option(session, OPTION_KEEP) != NULL ||
        session_option(session, OPTION_SHADOW) != NULL) {
        terminal_tell("--keep and --shadow stay as they were when the move began");
    }
    if (session_option(session, OPTION_MAX_RATE) == NULL || phase_has_ended(move->phase)) {
        return STATUS_OK;
    }
    TRY(apply_options(session, move, error));
    return move_command_rate(session->store, move->id, move->max_rate, error);
}

static Status start(Session *session, Proposer *propose, const void *context, Move *move,
                    Error *error)
{
    MoveWorkerSettings settings;

    TRY(propose(session, context, move, error));
    if (move->source.count == 0) {
        return STATUS_OK;
    }
    if (layout_span(move->source).from >= move->spec.goal.now) {
        move->keep = 0;
    }
    TRY(apply_options(session, move, error));
    TRY(moving_settings(session, &settings, error));
    return start_move(session->table, move, &settings, error);
}

void moving_tell_of_refusals(Session *session, const Move *move)
{
    Instant grace_end = move_grace_end(move, session->table->schema);
    Buffer text = {0};

    if (move->phase == PHASE_RECLAIMED && clock_wall_millis() < grace_end &&
        session->process.state.format > FIRST_FORMAT) {
        buffer_add_string(&text, "the source's tombstones are gone, so until ");
        timestamp_format(grace_end, &text);
        buffer_add_string(
            &text, " a write that is stamped before the move is refused, unless it adds nothing");
        terminal_tell(buffer_finish_string(&text, &session->arena));
    }
}

Status moving_carry_out(Session *session, Proposer *propose, const void *context, Move *move,
                        Error *error)
{
    Move earlier;

    TRY(moving_check_options(session, error));
    TRY(session_begin_audit(session, error));
    TRY(start_find_earlier(session->store, move, &session->arena, &earlier, error));
    TRY(earlier.id != 0 ? take_up(session, &earlier, move, error)
                        : start(session, propose, context, move, error));
    if (move->id == 0 || session_option(session, OPTION_DETACH) != NULL) {
        return STATUS_OK;
    }

    TRY(moving_run(session, move->id, move, error));
    if (move->phase == PHASE_ROLLED_BACK) {
        return FAIL(error, "%s", moving_describe(move, &session->arena));
    }
    moving_tell_of_refusals(session, move);
    return STATUS_OK;
}

const char *moving_describe(const Move *move, Arena *arena)
{
    Buffer text = {0};

    buffer_printf(&text, "move %" PRId64 " (%s of %s) is %s", move->id,
                  move_kind_names[move->spec.kind],
                  move->tenant != NULL ? move->tenant : move->table,
                  move->phase == PHASE_ROLLED_BACK ? "rolled back" : phase_names[move->phase]);
    if (phase_has_switched(move->phase) && move->spec.kind != MOVE_EXPIRE) {
        buffer_printf(&text, ": %s, verified", show_counted(move->findings.size.rows, "row").text);
    }
    if (phase_has_switched(move->phase) && move->findings.mended > 0) {
        buffer_printf(&text, " (%s mended)", show_count(move->findings.mended).text);
    }
    if (move->phase == PHASE_COMPLETED && move->from_origin) {
        buffer_printf(&text,
                      "; the origin is kept until you run pail move %" PRId64 " close, or reclaim",
                      move->id);
    } else if (move->phase == PHASE_COMPLETED) {
        buffer_printf(&text, "; the source is kept for %s", show_duration(move->keep).text);
    } else if (move->phase == PHASE_RETAINED) {
        buffer_add_string(&text, "; the source is kept for its tombstones until ");
        timestamp_format(move->retained_until, &text);
    }
    if (move->note != NULL) {
        buffer_printf(&text, "; %s", move->note);
    }
    return show_printable(buffer_finish(&text, arena), arena);
}

void moving_report(const Move *move)
{
    Arena arena = {0};

    terminal_clear_progress();
    printf("%s%s\n", moving_describe(move, &arena), move->paused ? ", and paused" : "");
    fflush(stdout);
    arena_destroy(&arena);
}

const char *moving_with_range(Session *session, const char *asked)
{
    const char *from = session_option(session, OPTION_FROM);
    const char *to = session_option(session, OPTION_TO);
    const char *zone = session_option(session, OPTION_TIMEZONE);
    Buffer text = {0};

    buffer_add_string(&text, asked);
    if (from != NULL) {
        buffer_printf(&text, " from %s", from);
    }
    if (to != NULL) {
        buffer_printf(&text, " to %s", to);
    }
    if (zone != NULL) {
        buffer_printf(&text, " in %s", zone);
    }
    return buffer_finish_string(&text, &session->arena);
}
