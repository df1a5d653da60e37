/* pail decisions */
#include "autopilot/loop/action_text.h"
#include "autopilot/loop/decision_log.h"
#include "autopilot/loop/pending_actions.h"
#include "cli/commands/commands.h"
#include "cli/listing.h"
#include "cli/option_values.h"

#include <math.h>

enum { DEFAULT_COUNT = 1000, MOST_COUNT = 100000, PERCENT = 100 };

static const Heading headings[] = {
    {"at", TYPE_TIMESTAMP},
    {"tenant", TYPE_TEXT},
    {"standing", TYPE_TEXT},
    {"measure", TYPE_TEXT},
    {"decision", TYPE_TEXT},
    {"rows", TYPE_BIGINT},
    {"bytes", TYPE_BIGINT},
    {"percent", TYPE_BIGINT},
    {"rows_per_day", TYPE_BIGINT},
    {"bytes_per_day", TYPE_BIGINT},
    {"move", TYPE_BIGINT},
    {"note", TYPE_TEXT},
    {0},
};

static Status list_decision(Session *session, const PendingAction *decided, Error *error)
{
    const Decision *decision = &decided->decision;
    Arena *arena = &session->arena;
    Cell cells[] = {
        cell_of_bigint(arena, decided->at),
        listing_text(decided->tenant),
        listing_text(action_state_names[decided->state]),
        listing_text(action_kind_names[decision->kind]),
        listing_text(action_describe(decided, arena)),
        cell_of_bigint(arena, (int64_t)decision->size.rows),
        cell_of_bigint(arena, (int64_t)decision->size.bytes),
        cell_of_bigint(arena, llround(decision->fullness * PERCENT)),
        cell_of_bigint(arena, (int64_t)decision->per_day.rows),
        cell_of_bigint(arena, (int64_t)decision->per_day.bytes),
        decided->move == 0 ? CELL_NULL : cell_of_bigint(arena, decided->move),
        listing_text(decision->obstacle),
    };

    return listing_add(session, cells, error);
}

static Status run_decisions(Session *session, Error *error)
{
    uint64_t limit = DEFAULT_COUNT;
    PendingActions actions;

    TRY(option_count(&session->arguments, OPTION_LIMIT, 1, MOST_COUNT, &limit, error));
    TRY(listing_start(session, headings, error));
    TRY(session_open_table(session, error));
    TRY(decision_log_list(session->store, session->table->definition.id, limit, &session->arena,
                          &actions, error));
    for (size_t i = 0; i < actions.count; i++) {
        TRY(list_decision(session, &actions.items[i], error));
    }
    return listing_finish(session, NULL, error);
}

const Command decisions_command = {
    .name = "decisions",
    .synopsis = "TABLE [-n 1000]",
    .summary = "list what the autopilot has decided, and on which figures",
    .description = "Lists the autopilot's decisions of the last 400 days, the latest first.",
    .examples = "  pail decisions events\n"
                "  pail decisions events -n 20 --format jsonl",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = WITH(LIMIT) | LIST_OPTIONS,
    .run = run_decisions,
};
