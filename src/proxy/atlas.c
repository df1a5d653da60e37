#include "proxy/atlas.h"

#include "cluster/inquiry.h"

enum { CHECK_PATIENCE = 2000, MOST_DRAWINGS = 20 };

void atlas_release(Atlas *atlas)
{
    if (atlas == NULL || --atlas->users > 0) {
        return;
    }
    for (size_t i = 0; i < atlas->table_count; i++) {
        managed_release(atlas->tables[i]);
    }
    arena_destroy(&atlas->arena);
    free(atlas);
}

void cartographer_destroy(Cartographer *cartographer)
{
    Error unused;

    status_ignore(task_await(&cartographer->checking, &unused)); /* nobody wants its result */
    atlas_release(cartographer->atlas);
}

void atlas_doubt(Cartographer *cartographer)
{
    cartographer->epoch++;
}

Managed *atlas_find_table(const Atlas *atlas, QualifiedName name)
{
    for (size_t i = 0; atlas != NULL && i < atlas->table_count; i++) {
        if (names_equal(atlas->tables[i]->name, name)) {
            return atlas->tables[i];
        }
    }
    return NULL;
}

const View *atlas_find_view(const Atlas *atlas, QualifiedName name)
{
    for (size_t i = 0; i < atlas->view_count; i++) {
        const View *view = &atlas->views[i];

        if (names_equal((QualifiedName){view->key.keyspace, view->key.name}, name)) {
            return view;
        }
    }
    return NULL;
}

static bool calls(const Dml *dml, const char *function)
{
    for (Lexer lexer = lexer_of(dml->phrase.text); lexer.token.kind != TOKEN_END;) {
        bool is_named =
            lexer_is_at(&lexer, function) && lexer.token.text.data != dml->table_text.data;

        lexer_advance(&lexer);
        if (is_named && lexer_is_at(&lexer, "(")) {
            return true;
        }
    }
    return false;
}

Status atlas_check_functions(const Atlas *atlas, const Script *script, Error *error)
{
    for (size_t i = 0; i < atlas->function_count; i++) {
        QualifiedName function = atlas->functions[i];

        for (size_t j = 0; j < script->count; j++) {
            const Dml *dml = &script->statements[j];

            if (dml->table.keyspace != NULL &&
                strcmp(dml->table.keyspace, function.keyspace) == 0 && calls(dml, function.name)) {
                return FAIL(error, "the user-defined function %s would run under pail's role",
                            function.name);
            }
        }
    }
    return STATUS_OK;
}

/* Gives whether the table is as the old atlas had it. */
static bool add_table(Cartographer *cartographer, const Definition *definition, Atlas *atlas)
{
    QualifiedName name = {definition->schema.keyspace, definition->schema.name};
    Managed *managed = atlas_find_table(cartographer->atlas, name);
    bool is_kept = managed != NULL && managed_is_current(managed, definition);

    if (is_kept) {
        managed->users++;
    } else {
        managed = managed_new(cartographer->node, definition);
    }
    ARENA_PUSH(&atlas->arena, atlas->tables, atlas->table_count, managed);
    return is_kept;
}

/* While an adoption is being made or undone, the origin has every row. */
static bool is_left_to_origin(const Definition *definition)
{
    return definition->state != TABLE_READY && definition->adopted && !definition->has_left_origin;
}

/* A change of the schema alone needs no control state, which other tables must not depend on. */
static Status add_tables(Cartographer *cartographer, Atlas *atlas, bool *is_same, Error *error)
{
    const Atlas *old = cartographer->atlas;
    Arena arena = {0};
    Definition *definitions = NULL;
    size_t count = 0;
    Status status = STATUS_OK;

    if (old == NULL || cartographer->version != cartographer->node->state.version) {
        status =
            definition_read_all(cartographer->node->store, &arena, &definitions, &count, error);
    } else {
        for (size_t i = 0; i < old->table_count; i++) {
            ARENA_PUSH(&arena, definitions, count, old->tables[i]->listed);
        }
    }
    *is_same = old != NULL && old->epoch == atlas->epoch;
    for (size_t i = 0; status == STATUS_OK && i < count; i++) {
        if (!is_left_to_origin(&definitions[i])) {
            *is_same &= add_table(cartographer, &definitions[i], atlas);
        }
    }
    *is_same = *is_same && old->table_count == atlas->table_count;
    arena_destroy(&arena);
    return status;
}

static bool only_excludes_nulls(Bytes condition)
{
    Lexer lexer = lexer_of(condition);

    do {
        lexer_advance(&lexer);
        if (!lexer_accept(&lexer, "is") || !lexer_accept(&lexer, "not") ||
            !lexer_accept(&lexer, "null")) {
            return false;
        }
    } while (lexer_accept(&lexer, "and"));
    return lexer.token.kind == TOKEN_END;
}

static Status add_views_and_functions(Store *store, Atlas *atlas, Error *error)
{
    ViewEntry *entries;
    size_t count;

    TRY(inquiry_list_functions(store, &atlas->arena, &atlas->functions, &atlas->function_count,
                               error));
    TRY(inquiry_list_views(store, &atlas->arena, &entries, &count, error));
    for (size_t i = 0; i < count; i++) {
        const ViewEntry *entry = &entries[i];
        View view = {
            .base = atlas_find_table(atlas, (QualifiedName){entry->name.keyspace, entry->base}),
            .has_every_row = only_excludes_nulls(entry->condition),
        };

        if (view.base != NULL) {
            TRY(inquiry_read_key(store, entry->name, &atlas->arena, &view.key, error));
            ARENA_PUSH(&atlas->arena, atlas->views, atlas->view_count, view);
        }
    }
    return STATUS_OK;
}

static Status draw(void *argument, Error *error)
{
    Cartographer *cartographer = argument;
    int64_t version = cartographer->node->state.version;
    Atlas *old = cartographer->atlas;
    Atlas *atlas = memory_new(1, sizeof *atlas);
    bool is_same;

    *atlas = (Atlas){.users = 1, .epoch = cartographer->epoch};
    atlas->edition = old != NULL ? old->edition + 1 : 1;

    Status status = add_tables(cartographer, atlas, &is_same, error);

    if (status == STATUS_OK && !is_same) {
        status = add_views_and_functions(cartographer->node->store, atlas, error);
    }
    if (status == STATUS_OK) {
        cartographer->version = version;
        cartographer->atlas = is_same ? old : atlas;
    }
    atlas_release(cartographer->atlas == atlas ? old : atlas);
    return status;
}

static Status read_state(void *node, Error *error)
{
    return node_read_state(node, error);
}

/*
 * A process that was frozen may have missed an adoption. One that is cut off from the state goes on
 * with what it knows, and pail adopt names it.
 */
static void check_state(Cartographer *cartographer)
{
    Node *node = cartographer->node;
    Millis now = clock_steady();

    while (node->state_read_at < now - NODE_FRESHNESS &&
           node->state_read_at != cartographer->cut_off_at) {
        if (!cartographer->checking.running) {
            task_start(&cartographer->checking, read_state, node);
        }
        if (!signal_await(&cartographer->checking.finished, now + CHECK_PATIENCE) ||
            cartographer->checking.status != STATUS_OK) {
            cartographer->cut_off_at = node->state_read_at;
        }
    }
}

Status atlas_take(Cartographer *cartographer, Atlas **atlas, Error *error)
{
    uint64_t epoch = cartographer->epoch;

    check_state(cartographer);
    for (int drawings = 0; cartographer->atlas == NULL || cartographer->atlas->epoch < epoch ||
                           cartographer->version != cartographer->node->state.version;
         drawings++) {
        if (drawings == MOST_DRAWINGS) {
            return FAIL(error, "pail's tables keep changing: try again");
        }
        if (!cartographer->drawing.running) {
            task_start(&cartographer->drawing, draw, cartographer);
        }
        TRY(task_await(&cartographer->drawing, error));
    }
    *atlas = cartographer->atlas;
    cartographer->atlas->users++;
    return STATUS_OK;
}
