/* pail release */
#include "cli/command.h"
#include "cli/move_options.h"
#include "cli/preview.h"
#include "move/plan/migration.h"
#include "move/plan/proposal.h"
#include "table/user_input.h"

static Status propose_release(Session *session, const void *context, Move *proposal, Error *error)
{
    const PlainName *plain = context;

    return proposal_release(session->table, *plain, &session->arena, proposal, error);
}

static Status run_release(Session *session, Error *error)
{
    const char *typed = session_option(session, OPTION_INTO);
    Arena *arena = &session->arena;
    const char *objections;
    PlainName plain;

    if (typed == NULL) {
        return MISUSE(error, "give --into PLAIN_TABLE");
    }
    TRY(session_open_table(session, error));
    plain.keyspace = session->table->schema->keyspace;
    TRY(typed_table_name(typed, &session->arena, &plain.keyspace, &plain.name, error));
    TRY(migration_objections(session->store, &session->table->definition, arena, &objections,
                             error));
    TRY(preview_acknowledge(session, objections, "release in spite of that", error));

    Schema named = {.keyspace = plain.keyspace, .name = plain.name};
    const char *name = session->store->has_keyspaces ? definition_name(&named, arena) : plain.name;
    Move move = proposal_begin(session->table, NULL, MOVE_RELEASE,
                               arena_printf(arena, "into %s", name), arena);

    TRY(moving_carry_out(session, propose_release, &plain, &move, error));
    puts(moving_describe(&move, arena));
    if (phase_has_switched(move.phase)) {
        printf("%s has every row, and needs no pail; pail drop %s removes the rest\n", name,
               session->table->name);
    }
    return STATUS_OK;
}

const Command release_command = {
    .name = "release",
    .synopsis = "TABLE --into PLAIN_TABLE",
    .summary = "move every row into a plain table: the way out",
    .description =
        "Moves every row, verified, into a plain table that is new or empty, while the table is\n"
        "in use. From then on pail keeps the plain table current. Others may change it at once on "
        "a\n"
        "cluster, and on SQLite after pail drop, which leaves it alone.",
    .examples = "  pail release events --into plain_events\n"
                "  pail release app.events --into app.events_plain --db cql://127.0.0.1",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = WITH(INTO) | MOVE_OPTIONS,
    .run = run_release,
};
