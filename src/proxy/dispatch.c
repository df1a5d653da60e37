#include "proxy/dispatch.h"

#include "proxy/alteration.h"
#include "proxy/preparation.h"
#include "proxy/reads.h"
#include "proxy/recipe.h"
#include "proxy/refusal.h"
#include "proxy/relay.h"
#include "proxy/system_tables.h"
#include "proxy/writes.h"

enum { MOST_ATTEMPTS = 5 };

/* Stops at a statement that is not prepared here, and answers so. */
static Status find_recipes(Exchange *exchange, bool *is_answered, Error *error)
{
    const Request *request = &exchange->request;

    exchange->parts = ARENA_ARRAY(&exchange->arena, Part, request->count);
    while (exchange->part_count < request->count && !*is_answered) {
        const Submission *submission = &request->statements[exchange->part_count];
        Part *part = &exchange->parts[exchange->part_count++];
        Recipe *recipe;

        part->submission = submission;
        if (cell_has_value(submission->text)) {
            TRY(recipe_make(exchange, submission->text, exchange->link->settings.keyspace,
                            &exchange->arena, &recipe, error));
            part->recipe = recipe;
        } else {
            TRY(preparation_recall(exchange, part, error));
        }
        if (part->recipe == NULL) {
            exchange_answer_unprepared(exchange, submission->id);
            *is_answered = true;
        }
    }
    return STATUS_OK;
}

/* Nothing has been changed yet, so this can be done again with a newer atlas. */
static Status get_ready(Exchange *exchange, bool *is_answered, Error *error)
{
    Cartographer *cartographer = &exchange->worker->cartographer;
    Status status = STATUS_CONFLICT;

    exchange->began = clock_steady();
    for (int attempt = 0; status == STATUS_CONFLICT && attempt < MOST_ATTEMPTS; attempt++) {
        if (attempt > 0) {
            atlas_doubt(cartographer);
            exchange_start_over(exchange);
        }
        TRY(atlas_take(cartographer, &exchange->atlas, error));
        *is_answered = exchange->frame.opcode == OPCODE_PREPARE;
        status = *is_answered ? preparation_answer(exchange, error)
                              : find_recipes(exchange, is_answered, error);
    }
    return status == STATUS_CONFLICT ? FAIL(error, "the table keeps changing: try again") : status;
}

/* The origin can answer in pail's place only while it has every row, and not by a reference. */
static const char *find_denial(Exchange *exchange, const Recipe *recipe)
{
    bool can_relay = recipe->kind == RECIPE_WRITE ||
                     (recipe->kind == RECIPE_SELECT && recipe->select.where.reference == NULL &&
                      !cell_has_value(exchange->request.paging_state));

    for (size_t i = 0; can_relay && i < recipe->table_count; i++) {
        const Definition *definition = &recipe->tables[i]->table->definition;
        const char *denial = definition->adopted && !definition->has_left_origin
                                 ? managed_find_denial(recipe->tables[i], exchange->atlas->epoch)
                                 : NULL;

        if (denial != NULL) {
            return arena_string(&exchange->arena, bytes_of_string(denial));
        }
    }
    return NULL;
}

/* pail takes over no statement that its own role could not run. */
static Status relay_if_denied(Exchange *exchange, bool *is_answered, Error *error)
{
    for (size_t i = 0; i < exchange->part_count; i++) {
        const Recipe *recipe = exchange->parts[i].recipe;
        const char *denial = find_denial(exchange, recipe);

        if (denial != NULL) {
            return refusal_try_relaying(exchange, recipe, denial, is_answered, error);
        }
    }
    return STATUS_OK;
}

static Status answer_batch(Exchange *exchange, Error *error)
{
    bool is_relayed = true;

    for (size_t i = 0; i < exchange->part_count; i++) {
        const Part *part = &exchange->parts[i];

        if (part->recipe->kind == RECIPE_REFUSED) {
            return refusal_answer(exchange, part->recipe, part->recipe->refusal, error);
        }
        is_relayed &= part->recipe->kind == RECIPE_RELAY;
    }
    return is_relayed ? relay_answer(exchange, error) : writes_answer(exchange, error);
}

static Status answer_statement(Exchange *exchange, const Part *part, Error *error)
{
    const Recipe *recipe = part->recipe;

    switch (recipe->kind) {
    case RECIPE_USE:
        return relay_use(exchange, recipe, error);
    case RECIPE_SYSTEM:
        return system_tables_answer(exchange, part, error);
    case RECIPE_SELECT:
        return reads_answer(exchange, part, error);
    case RECIPE_WRITE:
        return writes_answer(exchange, error);
    case RECIPE_SCHEMA:
        return alteration_answer(exchange, recipe, error);
    case RECIPE_REFUSED:
        return refusal_answer(exchange, recipe, recipe->refusal, error);
    default:
        return relay_answer(exchange, error);
    }
}

Status dispatch_request(Exchange *exchange, Error *error)
{
    bool is_answered = false;

    TRY(request_parse(&exchange->frame, &exchange->arena, &exchange->request, error));
    TRY(get_ready(exchange, &is_answered, error));
    TRY(is_answered ? STATUS_OK : relay_if_denied(exchange, &is_answered, error));
    if (is_answered) {
        return STATUS_OK;
    }
    return exchange->request.is_batch ? answer_batch(exchange, error)
                                      : answer_statement(exchange, exchange->parts, error);
}
