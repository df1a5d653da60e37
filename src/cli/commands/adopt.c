/* pail adopt */
#include "catalog/catalog.h"
#include "cli/command.h"
#include "cli/preview.h"
#include "cli/table_options.h"
#include "control/barrier.h"

#include <stdio.h>

static Status accept_adopted(Session *session, const Definition *wanted, const char *name,
                             Error *error)
{
    Definition existing;

    TRY(definition_read(session->store, name, &session->arena, &existing, error));
    if (!existing.adopted || table_options_difference(wanted, &existing) != NULL) {
        return FAIL(error, "pail manages %s already: pail set changes its settings", name);
    }
    printf("%s is adopted already\n", name);
    return STATUS_OK;
}

static Status ask_about_silent_proxies(Session *session, Error *error)
{
    const char *lines;

    TRY(barrier_name_silent_proxies(session->store, &session->arena, &lines, error));
    return preview_acknowledge(session, lines, "adopt in spite of that", error);
}

static Status run_adopt(Session *session, Error *error)
{
    Definition definition;
    TableName name;

    if (!session_is_on_cluster(session)) {
        return MISUSE(error, "only a cluster has tables to adopt: give --db cql://HOST, or load a "
                             "file with pail import");
    }
    TRY(session_connect(session, false, error));
    TRY(session_find_table(session, session_operand(session, 0), &name, error));
    TRY(table_options_for_origin(session, &name, &definition, error));
    if (session_option(session, OPTION_DRY_RUN) != NULL) {
        definition.id = "ID";
        preview_print_tables(session, &definition);
        printf("would adopt %s, and move no row\n", name.full_name);
        return STATUS_OK;
    }

    TRY(catalog_prepare(session->store, name.keyspace, NULL, error));
    TRY(ask_about_silent_proxies(session, error));

    TRY(session_begin_audit(session, error));
    Status status = catalog_create(session->store, &definition, error);

    if (status == STATUS_CONFLICT) {
        return accept_adopted(session, &definition, name.full_name, error);
    }
    TRY(status);
    printf("adopted %s; its rows stay where they are until pail migrate\n", name.full_name);
    return STATUS_OK;
}

const Command adopt_command = {
    .name = "adopt",
    .synopsis = "KEYSPACE.TABLE [--dry-run]",
    .summary = "take over a table that a cluster already has",
    .description =
        "Makes pail's tables beside yours, and moves no row: pail reads and writes your table,\n"
        "the origin, until pail migrate. pail drop --keep-origin undoes it.",
    .examples = "  pail adopt app.events --db cql://127.0.0.1 --ref-column request_id --dry-run\n"
                "  pail adopt app.events --db cql://127.0.0.1 --target-bytes 50MB",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = TABLE_OPTIONS | WITH(DRY_RUN) | WITH(YES),
    .run = run_adopt,
};
