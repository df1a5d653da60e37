/* pail split */
#include "cli/command.h"
#include "cli/move_options.h"
#include "cli/option_values.h"
#include "cli/selection.h"
#include "move/plan/proposal.h"

static Status propose_split(Session *session, const void *split, Move *proposal, Error *error)
{
    return proposal_split(session->table, split, &session->arena, proposal, error);
}

static Status read_split(Session *session, Split *split, Error *error)
{
    static const char *const strategy_names[] = {"time", "hash", NULL};
    static const Strategy strategies[] = {STRATEGY_TIME, STRATEGY_HASH};
    const Arguments *arguments = &session->arguments;
    uint64_t part = UINT64_MAX;
    uint64_t shards = 0;

    TRY(option_count(arguments, OPTION_PART, 0, INT64_MAX, &part, error));
    TRY(option_count(arguments, OPTION_SHARDS, 2, MAX_SHARDS, &shards, error));

    size_t strategy = shards > 0;
    TRY(option_choice(arguments, OPTION_STRATEGY, strategy_names, &strategy, error));
    *split = (Split){session_option(session, OPTION_BUCKET), (int64_t)part, strategies[strategy],
                     (int)shards};
    if (split->label == NULL) {
        return MISUSE(error, "give --bucket, as pail partitions lists it");
    }
    if (shards > 0 && split->strategy != STRATEGY_HASH) {
        return MISUSE(error, "--shards goes with --strategy hash");
    }
    return STATUS_OK;
}

static Status run_split(Session *session, Error *error)
{
    Arena *arena = &session->arena;
    const Cell *tenant;
    Split split;

    TRY(read_split(session, &split, error));
    TRY(session_open_table(session, error));
    TRY(selection_tenant(session, true, &tenant, error));

    Move move = proposal_begin(session->table, tenant, MOVE_SPLIT,
                               proposal_describe_split(&split, arena), arena);
    TRY(moving_carry_out(session, propose_split, &split, &move, error));
    puts(moving_describe(&move, arena));
    return STATUS_OK;
}

const Command split_command = {
    .name = "split",
    .synopsis = "TABLE --tenant V --bucket B [--strategy time|hash]",
    .summary = "cut one wide partition into smaller ones",
    .description =
        "Reads one bucket and moves its rows into children of about half the target, while it is\n"
        "in use. `time` makes ordered children; `hash` makes shards, for a burst at one instant.\n"
        "After a kill, the same command takes the move up.",
    .examples = "  pail split events --tenant acme --bucket 2026-07\n"
                "  pail split events --tenant acme --bucket 2026-07 --part 1200 --strategy hash",
    .fewest_operands = 1,
    .most_operands = 1,
    .options =
        WITH(TENANT) | WITH(BUCKET) | WITH(PART) | WITH(STRATEGY) | WITH(SHARDS) | MOVE_OPTIONS,
    .run = run_split,
};
