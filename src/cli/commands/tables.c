/* pail tables, set and drop */
#include "catalog/catalog.h"
#include "catalog/settings.h"
#include "cli/command.h"
#include "cli/listing.h"
#include "cli/move_options.h"
#include "cli/selection.h"
#include "cli/table_options.h"
#include "cli/terminal.h"
#include "move/plan/proposal.h"
#include "move/run/start.h"
#include "runtime/fault.h"
#include "runtime/show.h"
#include "runtime/units.h"

#include <strings.h>

static const char *tenant_columns(const Schema *schema, Arena *arena)
{
    Buffer names = {0};

    for (size_t i = 0; i < schema->partition_count; i++) {
        buffer_printf(&names, "%s%s", i > 0 ? ", " : "", schema->columns[i].name);
    }
    return buffer_finish_string(&names, arena);
}

static Status list_table(Session *session, Definition definition, Error *error)
{
    Arena *arena = &session->arena;
    const Schema *schema = &definition.schema;
    const char *name = definition_name(schema, arena);

    if (definition.state == TABLE_READY) {
        Definition current;

        TRY(session_switch_table(session, name, error));
        TRY(table_options_current(session, session->table, &current, error));
        definition.width = current.width;
    }

    Label width = width_name(definition.width);
    Cell cells[] = {
        listing_text(name),
        listing_text(tenant_columns(schema, arena)),
        listing_text(schema_row_columns(schema)->name),
        listing_text(definition.reference),
        listing_text(width.text),
        cell_of_bigint(arena, (int64_t)definition.target.rows),
        cell_of_bigint(arena, (int64_t)definition.target.bytes),
        listing_text(definition_state_name(definition.state)),
    };
    return listing_add(session, cells, error);
}

static Status run_tables(Session *session, Error *error)
{
    static const Heading headings[] = {
        {"table", TYPE_TEXT},          {"tenant", TYPE_TEXT}, {"time", TYPE_TEXT},
        {"reference", TYPE_TEXT},      {"width", TYPE_TEXT},  {"target_rows", TYPE_BIGINT},
        {"target_bytes", TYPE_BIGINT}, {"state", TYPE_TEXT},  {0},
    };
    Definition *definitions;
    size_t count;

    TRY(listing_start(session, headings, error));
    TRY(session_connect(session, false, error));
    TRY(definition_read_all(session->store, &session->arena, &definitions, &count, error));
    for (size_t i = 0; i < count; i++) {
        TRY(list_table(session, definitions[i], error));
    }
    return listing_finish(session, NULL, error);
}

const Command tables_command = {
    .name = "tables",
    .synopsis = "",
    .summary = "list the tables",
    .description = "Lists the tables that pail manages, with their key columns and settings.",
    .examples = "  pail tables\n"
                "  pail tables --db cql://127.0.0.1 --format jsonl",
    .options = LIST_OPTIONS,
    .run = run_tables,
};

static Status propose_default(Session *session, const void *context, Move *proposal, Error *error)
{
    const Width *width = context;

    return proposal_default_width(session->table, *width, &session->arena, proposal, error);
}

static Status set_width(Session *session, Width width, Error *error)
{
    Arena *arena = &session->arena;
    Label name = width_name(width);
    Move move = proposal_begin(session->table, NULL, MOVE_RESIZE, name.text, arena);

    TRY(moving_carry_out(session, propose_default, &width, &move, error));
    if (session->table->definition.adopted) {
        TRY(settings_change_migration_width(session->table, width, error));
    }
    if (move.id != 0 && !phase_has_switched(move.phase)) {
        puts(moving_describe(&move, arena));
        return STATUS_OK;
    }

    Instant from = layout_span(move.source).from;
    printf("the default width is %s", name.text);
    if (move.id != 0 && from != INSTANT_FIRST) {
        printf(" from %s on", selection_show_instant(from, arena));
    }
    putchar('\n');
    return STATUS_OK;
}

static Status read_key_ttl(const Session *session, int32_t *key_ttl, Error *error)
{
    const char *typed = session_option(session, OPTION_KEY_TTL);
    Millis span;

    *key_ttl = typed == NULL ? KEY_TTL_UNSET : KEY_TTL_NONE;
    if (typed == NULL || strcasecmp(typed, "none") == 0) {
        return STATUS_OK;
    }
    if (!units_parse_duration(typed, &span) || span < MILLIS_PER_SECOND ||
        span / MILLIS_PER_SECOND > LONGEST_TTL) {
        return MISUSE(error, "--key-ttl takes none, or a time from 1s to 20 years, such as 2d");
    }
    *key_ttl = (int32_t)(span / MILLIS_PER_SECOND);
    return STATUS_OK;
}

static Status run_set(Session *session, Error *error)
{
    Definition current;
    int32_t key_ttl;

    TRY(read_key_ttl(session, &key_ttl, error));
    if (session_first_given(session, TABLE_OPTIONS | WITH(KEY_TTL)) == OPTION_COUNT) {
        return MISUSE(error, "give something to set, such as --width or --target-rows");
    }
    TRY(session_open_table(session, error));
    TRY(table_options_current(session, session->table, &current, error));

    Definition wanted = current;
    TRY(table_options_apply(session, &wanted, error));
    TRY(definition_check(&wanted, error));
    if (table_options_time_difference(&wanted, &current) != NULL) {
        return FAIL(error,
                    "%s decides where every row is, so it cannot be changed: export the "
                    "rows into a new table",
                    table_options_time_difference(&wanted, &current));
    }

    TRY(session_begin_audit(session, error));
    if (session_option(session, OPTION_REF_COLUMN) != NULL) {
        TRY(settings_add_reference(session->table, wanted.reference, error));
        printf("the reference is %s\n", wanted.reference);
    }
    if (wanted.target.rows != current.target.rows || wanted.target.bytes != current.target.bytes) {
        TRY(settings_change_target(session->table, wanted.target, error));
        printf("the target is %s and %s\n", show_counted(wanted.target.rows, "row").text,
               show_bytes(wanted.target.bytes).text);
    }
    if (key_ttl != KEY_TTL_UNSET) {
        TRY(settings_change_key_ttl(session->table, key_ttl, error));
        printf("the key TTL is %s\n", session_option(session, OPTION_KEY_TTL));
    }
    if (session_option(session, OPTION_WIDTH) == NULL) {
        return STATUS_OK;
    }
    return set_width(session, wanted.width, error);
}

const Command set_command = {
    .name = "set",
    .synopsis = "TABLE OPTION...",
    .summary = "change a table's target, default width or reference",
    .description =
        "Changes a table's settings. A new default width starts at the next boundary. A table\n"
        "without a reference can be given one. How an integer tells the time cannot be changed.\n"
        "--key-ttl is for rows of the origin that have no value beside the key: the database does\n"
        "not tell when they expire, so a migration stops at one until this is set.",
    .examples = "  pail set events --target-bytes 50MB\n"
                "  pail set events --width 1w\n"
                "  pail set events --ref-column request_id",
    .fewest_operands = 1,
    .most_operands = 1,
    .options =
        TABLE_OPTIONS | WITH(KEY_TTL) | WITH(DETACH) | WITH(MAX_RATE) | WITH(JOBS) | WITH(YES),
    .run = run_set,
};

static Status read_fate(const Session *session, OriginChoice *fate, Error *error)
{
    bool keeps = session_option(session, OPTION_KEEP_ORIGIN) != NULL;
    bool drops = session_option(session, OPTION_DROP_ORIGIN) != NULL;

    *fate = drops ? ORIGIN_DROPPED : ORIGIN_UNSPECIFIED;
    *fate = keeps ? ORIGIN_KEPT : *fate;
    return keeps && drops ? MISUSE(error, "give --keep-origin or --drop-origin, not both")
                          : STATUS_OK;
}

static Status run_drop(Session *session, Error *error)
{
    OriginChoice fate;
    TableName name;
    bool drops_origin;

    TRY(read_fate(session, &fate, error));
    TRY(session_connect(session, false, error));
    TRY(session_find_table(session, session_operand(session, 0), &name, error));
    TRY(catalog_check_drop(session->store, name.full_name, fate, &drops_origin, error));

    bool origin_stays = fate == ORIGIN_KEPT && session_is_on_cluster(session);
    const char *rows = origin_stays ? "every row of it that is not in the origin"
                                    : "all of its rows, archived ones too";

    TRY(terminal_confirm(&session->arguments,
                         arena_printf(&session->arena, "drop %s%s and %s", name.full_name,
                                      drops_origin ? ", its origin" : "", rows),
                         error));
    TRY(session_begin_audit(session, error));
    TRY(catalog_drop(&session->process, name.full_name, fate, error));
    FAULT_POINT("drop.before_moves", error);

    /* A worker may be changing one of its moves just now: the next pail work clears that away. */
    status_ignore(start_forget_dropped(session->store, &session->arena, error));
    printf("dropped %s\n", name.full_name);
    if (origin_stays) {
        terminal_tell("its origin stays, as a plain table of that name. For time whose move was "
                      "closed or reclaimed, it is out of date or empty");
    }
    return STATUS_OK;
}

const Command drop_command = {
    .name = "drop",
    .synopsis = "TABLE [--keep-origin | --drop-origin]",
    .summary = "remove a table and all of its rows",
    .description =
        "Removes a table with its rows, references and widths, and on a cluster an origin that\n"
        "pail made. Of an adopted table's origin you must say whether it stays. A table that it\n"
        "was released into stays. It checks and asks first, and if it stops it can be run again.",
    .examples = "  pail drop events\n"
                "  pail drop app.events --db cql://127.0.0.1 --keep-origin --yes",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = WITH(KEEP_ORIGIN) | WITH(DROP_ORIGIN) | WITH(YES),
    .run = run_drop,
};
