/* pail create */
#include "bulk/import/input.h"
#include "catalog/catalog.h"
#include "cli/command.h"
#include "cli/table_options.h"
#include "cql/parser/ddl.h"

static Status read_whole(Input *input, Arena *arena, Bytes *text, Error *error)
{
    for (bool extended = true; extended;) {
        TRY(input_extend(input, &extended, error));
        if (input_window(input).size > DDL_MAX_SIZE) {
            return FAIL(error, "a schema file may have %d MiB", DDL_MAX_SIZE / MIB);
        }
    }
    *text = arena_copy(arena, input_window(input));
    return STATUS_OK;
}

static Status read_file(const char *path, Arena *arena, Bytes *text, Error *error)
{
    Input *input;

    TRY(input_open(path, NULL, &input, error));
    Status status = read_whole(input, arena, text, error);

    input_close(input);
    return status;
}

static bool same_columns(const Schema *left, const Schema *right, Arena *arena)
{
    Schema ours = *left;
    Schema theirs = *right;

    ours.option_count = 0;
    theirs.option_count = 0;
    return schemas_equal(&ours, &theirs, arena);
}

/* IF NOT EXISTS passes over a table that is there, but not over one that is something else. */
static Status accept_existing(Session *session, const Schema *wanted, const char *name,
                              Error *error)
{
    Definition existing;

    TRY(definition_read(session->store, name, &session->arena, &existing, error));
    if (existing.state != TABLE_READY || !same_columns(wanted, &existing.schema, &session->arena)) {
        return FAIL(error, "the table %s already exists, with other columns", name);
    }
    printf("%s is there already, and was left as it is\n", name);
    return STATUS_OK;
}

static Status run_create(Session *session, Error *error)
{
    const char *path = session_operand(session, 0);
    Bytes text;
    Ddl ddl;

    TRY_IN(read_file(path, &session->arena, &text, error), error, "%s", input_name(path));
    TRY(session_connect(session, true, error));

    TypeScope scope = {
        .arena = &session->arena,
        .keyspace = session_option(session, OPTION_KEYSPACE),
        .lookup = session->store->look_up_type,
        .lookup_context = session->store,
    };
    TRY_IN(ddl_parse(text, scope, &ddl, error), error, "%s", input_name(path));

    Definition definition = definition_of_schema(ddl.schema);
    const char *name = definition_name(&ddl.schema, &session->arena);

    TRY(table_options_apply(session, &definition, error));
    TRY(table_options_keyspace(session, &ddl.keyspace_options, error));
    TRY(definition_check(&definition, error));
    TRY(catalog_prepare(session->store, ddl.schema.keyspace, ddl.keyspace_options, error));

    TRY(session_begin_audit(session, error));
    Status status = catalog_create(session->store, &definition, error);
    if (status == STATUS_CONFLICT && ddl.if_not_exists) {
        return accept_existing(session, &ddl.schema, name, error);
    }
    TRY(status);
    printf("created %s, in buckets of %s\n", name, width_name(definition.width).text);
    return STATUS_OK;
}

const Command create_command = {
    .name = "create",
    .synopsis = "FILE.cql|-",
    .summary = "make a table from its CREATE TABLE",
    .description =
        "Makes a table from your own CREATE TABLE. Its partition key is the tenant, and its first\n"
        "clustering column is the time. CREATE KEYSPACE, USE and CREATE TYPE may stand before it.",
    .examples =
        "  pail create events.cql --ref-column request_id\n"
        "  pail create messages.cql --time-unit ms --time-epoch 2015-01-01 --time-shift 22\n"
        "  pail create events.cql --db cql://127.0.0.1 --keyspace app --replication 1",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = TABLE_OPTIONS | WITH(REPLICATION) | WITH(YES),
    .run = run_create,
};
