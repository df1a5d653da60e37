#include "proxy/recipe.h"

#include "cql/shape.h"
#include "proxy/alteration.h"
#include "proxy/system_tables.h"

typedef struct Kitchen {
    Exchange *exchange;
    Arena *arena;
    Recipe *recipe;
} Kitchen;

/* The refusal may be put on record, so it must not quote a value. */
const char *recipe_word_refusal(const Error *cause, Arena *arena)
{
    return lexer_has_reported(cause) ? "pail does not know this way of writing it"
                                     : arena_string(arena, bytes_of_string(cause->message));
}

static void refuse(const Kitchen *kitchen, const Error *cause)
{
    kitchen->recipe->kind = RECIPE_REFUSED;
    kitchen->recipe->refusal = recipe_word_refusal(cause, kitchen->arena);
}

/* What compiling met. A column may be unknown because the origin was altered a moment ago. */
static Status judge(const Kitchen *kitchen, const Managed *managed, Status status, Error *error)
{
    bool is_behind = managed->following != STATUS_OK;

    if (status == STATUS_CONFLICT && !is_behind &&
        managed->followed_at < kitchen->exchange->began) {
        return STATUS_CONFLICT;
    }
    if (status != STATUS_OK) {
        refuse(kitchen, status == STATUS_CONFLICT && is_behind ? &managed->obstacle : error);
    }
    return STATUS_OK;
}

static Status ask_for_shape(Exchange *exchange, Bytes shape, Memo **memo, Error *error)
{
    Reply reply;

    TRY(client_prepare(exchange->worker->client, shape, &exchange->arena, &reply, error));
    TRY(memo_new(shape, reply.body, exchange->atlas->edition, memo, error));
    memos_put(&exchange->worker->shapes, *memo);
    memo_release(*memo);
    return STATUS_OK;
}

/* Has the database judge a statement. `result` may be NULL. */
static Status describe(const Kitchen *kitchen, Bytes shape, Metadata *result, Error *error)
{
    Exchange *exchange = kitchen->exchange;
    Memo *memo = memos_find(&exchange->worker->shapes, shape);
    Description description;

    if (memo == NULL || memo->edition != exchange->atlas->edition) {
        TRY(ask_for_shape(exchange, shape, &memo, error));
    }
    if (result != NULL) {
        TRY(description_parse(arena_copy(kitchen->arena, memo->prepared), kitchen->arena,
                              &description, error));
        *result = description.result;
    }
    return STATUS_OK;
}

Bytes recipe_allow_filtering(const Dml *dml, Bytes statement, Arena *arena)
{
    Buffer text = {0};

    buffer_add(&text, statement);
    buffer_add_string(&text, dml->allows_filtering ? "" : " ALLOW FILTERING");
    return buffer_finish(&text, arena);
}

static Status describe_select(const Kitchen *kitchen, bool keeps_json, Metadata *result,
                              Error *error)
{
    const Select *select = &kitchen->recipe->select;
    Arena *arena = &kitchen->exchange->arena;
    Bytes shape = dml_shape(select->dml, keeps_json, arena);

    if (select->where.reference != NULL) {
        shape = recipe_allow_filtering(select->dml, shape, arena);
    }
    return describe(kitchen, shape, result, error);
}

static Status compile_select(const Kitchen *kitchen, const Metadata *columns, Error *error)
{
    Select *select = &kitchen->recipe->select;
    const View *view = atlas_find_view(kitchen->exchange->atlas, select->dml->table);

    if (view != NULL && !view->has_every_row) {
        return FAIL(error, "the view %s has a condition of its own", view->key.name);
    }
    TRY(select_compile(select, columns, kitchen->arena, error));
    return view != NULL ? select_through_view(select, &view->key, error) : STATUS_OK;
}

static Status make_select(const Kitchen *kitchen, Error *error)
{
    Recipe *recipe = kitchen->recipe;
    const Managed *managed = recipe->tables[0];
    Select *select = &recipe->select;
    Metadata columns;
    Error cause;

    recipe->kind = RECIPE_SELECT;
    *select = (Select){managed->table, recipe->script.statements};

    Status status = where_compile(&select->table->definition, select->dml, kitchen->arena,
                                  &select->where, &cause);

    TRY(describe_select(kitchen, true, &recipe->result, error));
    columns = recipe->result;
    if (select->dml->json_word.size > 0) {
        TRY(describe_select(kitchen, false, &columns, error));
    }
    if (status == STATUS_OK) {
        status = compile_select(kitchen, &columns, &cause);
    }
    return judge(kitchen, managed, status, &cause);
}

static Status make_write(const Kitchen *kitchen, Error *error)
{
    Recipe *recipe = kitchen->recipe;
    Exchange *exchange = kitchen->exchange;

    recipe->kind = RECIPE_WRITE;
    recipe->edits = ARENA_ARRAY(kitchen->arena, Edit, recipe->script.count);
    for (size_t i = 0; i < recipe->script.count && recipe->kind == RECIPE_WRITE; i++) {
        const Dml *dml = &recipe->script.statements[i];
        const Managed *managed = atlas_find_table(exchange->atlas, dml->table);

        TRY(describe(kitchen, dml_shape(dml, true, &exchange->arena), NULL, error));
        if (managed != NULL) {
            TRY(judge(kitchen, managed,
                      edit_compile(managed->table, dml, kitchen->arena, &recipe->edits[i], error),
                      error));
        }
    }
    return STATUS_OK;
}

Status recipe_parse(const Exchange *exchange, const Recipe *recipe, Arena *arena, Script *script,
                    Error *error)
{
    TRY(dml_parse(recipe->text, recipe->keyspace, arena, script, error));
    return atlas_check_functions(exchange->atlas, script, error);
}

static Status make_managed(const Kitchen *kitchen, Error *error)
{
    Recipe *recipe = kitchen->recipe;
    Verb verb = recipe->skim.verb;

    for (size_t i = 0; i < recipe->table_count; i++) {
        Status status =
            managed_get_ready(recipe->tables[i], kitchen->exchange->atlas->epoch, error);

        /* A table that cannot be served can still be mended or dropped. */
        if (status == STATUS_MISUSE && (!verb_is_ddl(verb) || verb == VERB_TRUNCATE)) {
            refuse(kitchen, error);
            return STATUS_OK;
        }
        TRY(status == STATUS_MISUSE ? STATUS_OK : status);
    }
    if (verb_is_ddl(verb)) {
        recipe->kind = RECIPE_SCHEMA;
        if (alteration_check(recipe, kitchen->arena, error) != STATUS_OK) {
            refuse(kitchen, error);
        }
        return STATUS_OK;
    }
    if (recipe_parse(kitchen->exchange, recipe, kitchen->arena, &recipe->script, error) !=
        STATUS_OK) {
        refuse(kitchen, error);
        return STATUS_OK;
    }
    return verb == VERB_SELECT ? make_select(kitchen, error) : make_write(kitchen, error);
}

static bool concerns(const Kitchen *kitchen, QualifiedName name, const Managed *managed)
{
    const View *view = atlas_find_view(kitchen->exchange->atlas, name);
    Verb verb = kitchen->recipe->skim.verb;

    if (verb == VERB_DROP_KEYSPACE) {
        return strcmp(name.keyspace, managed->name.keyspace) == 0;
    }
    return names_equal(managed->name, name) ||
           (verb == VERB_SELECT && view != NULL && view->base == managed);
}

/* Nodes remember what they have put there, so rows that come later would be lost. */
static bool would_wreck_own_table(const Exchange *exchange, const Skim *skim, Arena *arena)
{
    const Atlas *atlas = exchange->atlas;
    const QualifiedName *name = skim->names;

    if (!verb_is_ddl(skim->verb) || name->keyspace == NULL) {
        return false;
    }
    for (size_t i = 0; i < atlas->table_count; i++) {
        const Managed *managed = atlas->tables[i];
        const char *mark = arena_printf(arena, "_pail_%s_", managed->listed.id);

        if (strcmp(name->keyspace, exchange->worker->store->control_keyspace) == 0 ||
            (name->name != NULL && strcmp(name->keyspace, managed->name.keyspace) == 0 &&
             strstr(name->name, mark) != NULL)) {
            return true;
        }
    }
    return false;
}

static void find_tables(const Kitchen *kitchen)
{
    const Atlas *atlas = kitchen->exchange->atlas;
    Recipe *recipe = kitchen->recipe;

    for (size_t i = 0; i < atlas->table_count; i++) {
        for (size_t j = 0; j < recipe->skim.name_count; j++) {
            if (concerns(kitchen, recipe->skim.names[j], atlas->tables[i])) {
                ARENA_PUSH(kitchen->arena, recipe->tables, recipe->table_count, atlas->tables[i]);
                break;
            }
        }
    }
}

Status recipe_make(Exchange *exchange, Bytes text, const char *keyspace, Arena *arena,
                   Recipe **recipe, Error *error)
{
    Recipe *made = ARENA_NEW(arena, Recipe);
    Kitchen kitchen = {exchange, arena, made};

    made->text = text;
    made->keyspace = keyspace;
    made->skim = skim_statement(text, keyspace, arena);
    *recipe = made;

    if (made->skim.verb == VERB_USE) {
        made->kind = RECIPE_USE;
        return STATUS_OK;
    }
    if (system_tables_can_answer(made, arena)) {
        made->kind = RECIPE_SYSTEM;
        return describe(&kitchen, dml_shape(made->script.statements, true, &exchange->arena),
                        &made->result, error);
    }
    if (would_wreck_own_table(exchange, &made->skim, &exchange->arena)) {
        made->kind = RECIPE_REFUSED;
        made->refusal = "that is one of pail's own, which follow the table that they back";
        return STATUS_OK;
    }
    find_tables(&kitchen);
    return made->table_count > 0 ? make_managed(&kitchen, error) : STATUS_OK;
}
