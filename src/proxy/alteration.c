#include "proxy/alteration.h"

#include "cql/ddl_type.h"
#include "move/start.h"
#include "move/truncate.h"
#include "proxy/relay.h"
#include "proxy/rights.h"
#include "runtime/shown.h"
#include "table/barrier.h"
#include "table/catalog.h"
#include "table/chronicle.h"
#include "table/holds.h"
#include "table/origin.h"

static void skip_condition(Lexer *lexer)
{
    if (lexer_accept(lexer, "if")) {
        lexer_accept(lexer, "not");
        lexer_accept(lexer, "exists");
    }
    lexer_accept(lexer, "(");
}

static Status check_added(const Table *table, Lexer *lexer, Arena *arena, Error *error)
{
    TypeScope scope = {arena, table->schema->keyspace, .lookup_context = table->store};
    Definition altered = table->definition;
    Schema *schema = &altered.schema;

    scope.lookup = table->store->operations->look_up_type;
    schema->columns = NULL;
    schema->column_count = 0;
    for (size_t i = 0; i < table->schema->column_count; i++) {
        ARENA_PUSH(arena, schema->columns, schema->column_count, table->schema->columns[i]);
    }
    do {
        Column column = {0};

        TRY(lexer_name(lexer, arena, &column.name, error));
        TRY(ddl_parse_type(&scope, lexer, &column.type, error));
        column.is_static = lexer_accept(lexer, "static");
        column.masked = lexer_is_at(lexer, "masked");
        ARENA_PUSH(arena, schema->columns, schema->column_count, column);
    } while (lexer_accept(lexer, ","));
    return definition_check(&altered, error);
}

static Status check_dropped(const Table *table, Lexer *lexer, Arena *arena, Error *error)
{
    do {
        const char *name;

        TRY(lexer_name(lexer, arena, &name, error));
        if (where_is_reference(&table->definition, name)) {
            return FAIL(error, "%s is the table's reference, which cannot be dropped", name);
        }
    } while (lexer_accept(lexer, ","));
    return STATUS_OK;
}

/* Renaming a key column back is what mends a table whose origin was renamed directly. */
static Status check_alter(const Managed *managed, Lexer lexer, Arena *arena, Error *error)
{
    bool adds = lexer_accept(&lexer, "add");

    if (managed->table == NULL) {
        return FAIL(error, "pail is %s it", definition_state_name(managed->listed.state));
    }
    if (adds || lexer_accept(&lexer, "drop")) {
        skip_condition(&lexer);
        return adds ? check_added(managed->table, &lexer, arena, error)
                    : check_dropped(managed->table, &lexer, arena, error);
    }
    if (lexer_accept(&lexer, "rename") && managed->following != STATUS_MISUSE) {
        return FAIL(error, "the key columns of a managed table cannot be renamed");
    }
    if (lexer_accept(&lexer, "alter")) {
        skip_condition(&lexer);
        lexer_advance(&lexer);
        if (lexer_accept(&lexer, "masked")) {
            return FAIL(error, "a masked column cannot be copied exactly");
        }
    }
    return STATUS_OK;
}

Status alteration_check(const Recipe *recipe, Arena *arena, Error *error)
{
    switch (recipe->skim.verb) {
    case VERB_ALTER_TABLE:
        return check_alter(recipe->tables[0], recipe->skim.rest, arena, error);
    case VERB_CREATE_TRIGGER:
        return FAIL(error, "a trigger would not see the rows that have left the origin");
    default:
        return STATUS_OK;
    }
}

/* The origin is left alone: a table that has its name by now is a new one. */
static Status follow(Exchange *exchange, const Recipe *recipe, Error *error)
{
    Worker *worker = exchange->worker;
    Arena *arena = &exchange->arena;

    if (recipe->skim.verb == VERB_ALTER_TABLE) {
        TRY(origin_follow(recipe->tables[0]->table, error));
        return barrier_tell_proxies(worker->store, arena, &(Roster){0}, error);
    }
    for (size_t i = 0; i < recipe->table_count; i++) {
        const char *name = definition_name(&recipe->tables[i]->listed.schema, arena);

        TRY_IN(catalog_drop(&worker->node, name, ORIGIN_KEPT, error), error,
               "%s is dropped, and pail drop --keep-origin removes what is left of it", name);
    }
    status_ignore(start_forget_dropped(worker->store, arena, error)); /* or the next worker does */
    return node_read_state(&worker->node, error);
}

/* The login is SASL PLAIN's: the role stands between two zero bytes. */
static const char *role_of(const Link *link, Arena *arena)
{
    Bytes token = link->settings.token;
    const uint8_t *start = token.size == 0 ? NULL : memchr(token.data, 0, token.size);
    const uint8_t *end =
        start == NULL ? NULL : memchr(start + 1, 0, (size_t)(token.data + token.size - start - 1));

    return end == NULL ? "a client without a login"
                       : show_printable(bytes_of(start + 1, (size_t)(end - start - 1)), arena);
}

/* Only once the database has shown that the client has the right, so strangers cannot fill it. */
static Status put_on_record(Exchange *exchange, const Recipe *recipe, Act *act, Error *error)
{
    *act = (Act){role_of(exchange->link, &exchange->arena), "cql",
                 show_printable(recipe->text, &exchange->arena)};
    return chronicle_begin(exchange->worker->store, act, error);
}

static Status check_holds(const Exchange *exchange, const Recipe *recipe, Error *error)
{
    bool drops = recipe->skim.verb != VERB_ALTER_TABLE || lexer_is_at(&recipe->skim.rest, "drop");

    for (size_t i = 0; drops && i < recipe->table_count; i++) {
        TRY(holds_refuse_if_any(exchange->worker->store, recipe->tables[i]->listed.id, "a drop",
                                error));
    }
    return STATUS_OK;
}

/* Once the origin has gone, pail's own tables must go too. A keyspace takes them with it. */
static Status check_drop(Exchange *exchange, const Recipe *recipe, Error *error)
{
    if (recipe->skim.verb != VERB_DROP_TABLE) {
        return STATUS_OK;
    }

    const char *name = definition_name(&recipe->tables[0]->listed.schema, &exchange->arena);
    bool drops_origin;
    Status status = catalog_check_drop(exchange->worker->store, name, ORIGIN_KEPT, &drops_origin, error);

    return status == STATUS_FAILED ? MISUSE(error, "pail refuses this: %s", error->message) : status;
}

static Status carry_out(Exchange *exchange, const Recipe *recipe, Act *act, Error *error)
{
    Reply reply;

    if (recipe->skim.verb == VERB_TRUNCATE) {
        TRY(relay_check_statement(exchange, recipe, error));
        TRY(rights_check(exchange, recipe->tables[0]->name, true, error));
        TRY(put_on_record(exchange, recipe, act, error));
        TRY(truncate_table(recipe->tables[0]->table, error));
        exchange_answer_void(exchange);
        return STATUS_OK;
    }
    TRY(check_holds(exchange, recipe, error));
    TRY(check_drop(exchange, recipe, error));
    TRY(relay_send(exchange, &reply, error));

    /* Any other reply, as to a DROP IF EXISTS of nothing, is no proof of the right to do it. */
    if (reply.kind == RESULT_SCHEMA_CHANGE) {
        /* It is done, and must be followed even if it cannot be recorded. */
        status_ignore(put_on_record(exchange, recipe, act, error));
        TRY(follow(exchange, recipe, error));
    }
    exchange_answer_reply(exchange, &reply);
    return STATUS_OK;
}

Status alteration_answer(Exchange *exchange, const Recipe *recipe, Error *error)
{
    Act act = {0};
    Status status = carry_out(exchange, recipe, &act, error);

    chronicle_end(exchange->worker->store, &act, status == STATUS_OK);
    return status;
}
