/* pail explain */
#include "query/explain.h"
#include "catalog/catalog.h"
#include "cli/commands/commands.h"
#include "cli/listing.h"
#include "table/tenants.h"

static Status list_partition(void *context, const Opened *opened, Error *error)
{
    Session *session = context;
    ScopedArena arena = {0};
    Cell cells[] = {
        tenant_show(session->table, opened->tenant, &arena),
        listing_text(opened->bucket),
        cell_of_bigint(&arena, opened->part),
        listing_text(opened->relation->name),
    };

    return listing_add(session, cells, error);
}

static Status explain(Session *session, const Dml *dml, Error *error)
{
    TableName name = {dml->table.keyspace, dml->table.name};

    TRY(catalog_find(session->store, name.keyspace, name.name, &session->arena, &name.full_name,
                     &name.found, error));
    if (!name.found) {
        return FAIL(error, "pail does not manage %s, so a proxy passes the statement through",
                    name.full_name);
    }
    TRY(session_switch_table(session, name.full_name, error));
    return explain_statement(session->table, dml, list_partition, session, error) == STATUS_OK
               ? STATUS_OK
               : STATUS_FAILED;
}

static Status run_explain(Session *session, Error *error)
{
    static const Heading headings[] = {
        {"tenant", TYPE_TEXT},
        {"bucket", TYPE_TEXT},
        {"part", TYPE_BIGINT},
        {"table", TYPE_TEXT},
        {0},
    };
    Bytes text = bytes_of_string(session_operand(session, 0));
    Script script;

    if (outline_statement(text, NULL, &session->arena).verb > VERB_BATCH) {
        return MISUSE(error, "only a SELECT, INSERT, UPDATE, DELETE or BATCH opens partitions");
    }
    TRY_IN(
        dml_parse(text, session_option(session, OPTION_KEYSPACE), &session->arena, &script, error),
        error, "pail does not serve this");
    if (script.marker_count > 0) {
        return MISUSE(error, "write the values in place of the markers");
    }
    TRY(listing_start(session, headings, error));
    TRY(session_connect(session, false, error));
    for (size_t i = 0; i < script.count; i++) {
        TRY(explain(session, &script.statements[i], error));
    }
    return listing_finish(session, NULL, error);
}

const Command explain_command = {
    .name = "explain",
    .synopsis = "STATEMENT",
    .summary = "show the partitions that a CQL statement would use",
    .description =
        "Lists, in order, the partitions that a SELECT would read or a write would change, or\n"
        "says why pail refuses the statement. It changes nothing.",
    .examples = "  pail explain \"SELECT * FROM app.events WHERE tenant = 'acme' LIMIT 50\"\n"
                "  pail explain \"DELETE FROM events WHERE tenant = 'acme' AND at < '2026-01-01'\"",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = LIST_OPTIONS,
    .run = run_explain,
};
