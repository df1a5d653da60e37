#include "proxy/writes.h"

#include "cql/shape.h"
#include "proxy/json_failure.h"
#include "proxy/recipe.h"
#include "proxy/refusal.h"
#include "proxy/rights.h"

/* Cassandra refuses a batch of several partitions from 50 KiB, of which cells are only a part. */
enum { NEARLY_TOO_LARGE = 20 * KIB };

typedef struct Gathering {
    Exchange *exchange;
    Actions actions;
    int64_t timestamp;
} Gathering;

/* It goes with the rest under pail's role, so that a logged batch stays whole. */
static void add_foreign(Gathering *gathering, const Dml *dml, const Cell *values, int64_t timestamp)
{
    Arena *arena = &gathering->exchange->arena;
    Operation *operation = ARENA_NEW(arena, Operation);
    size_t count = dml->phrase.marker_count;

    operation->kind = OPERATION_FOREIGN;
    operation->clause = (Clause){dml_qualify(dml, arena),
                                 count > 0 ? values + dml->phrase.first_marker : NULL, count};
    ARENA_PUSH(arena, gathering->actions.items, gathering->actions.count,
               ((Action){.write = {.timestamp = timestamp, .operation = operation}}));
}

static Status add_part(Gathering *gathering, const Part *part, const Script *script, Error *error)
{
    Exchange *exchange = gathering->exchange;
    const Edit *edits = part->recipe->edits;
    Evaluator evaluator = {exchange->worker->store, &exchange->arena};
    int64_t timestamp = gathering->timestamp;

    TRY(exchange_bind(exchange, part, script->marker_count, &evaluator.values, error));
    TRY(evaluate_timestamp(&evaluator, script->timestamp, &timestamp, error));
    for (size_t i = 0; i < script->count; i++) {
        const Dml *dml = &script->statements[i];

        if (script->timestamp != NULL && dml->timestamp != NULL) {
            return MISUSE(error, "Timestamp must be set either on BATCH or individual statements");
        }
        if (dml->table.keyspace == NULL) {
            return MISUSE(error, "No keyspace has been specified for %s", dml->table.name);
        }
        TRY(rights_check(exchange, dml->table, true, error));
        if (edits != NULL && edits[i].table != NULL) {
            TRY(edit_add_actions(&edits[i], &evaluator, timestamp, &gathering->actions, error));
        } else {
            add_foreign(gathering, dml, evaluator.values, timestamp);
        }
    }
    return STATUS_OK;
}

static bool is_of_same_tenant(const Action *first, const Action *action)
{
    return action->table == first->table &&
           cells_equal(action->write.partition, first->write.partition,
                       first->table->schema->partition_count);
}

static bool is_in_same_bucket(const Action *first, const Action *action)
{
    const Table *table = first->table;

    return first->write.row != NULL && action->write.row != NULL &&
           span_contains(
               bucket_span(table->definition.width, table_instant_of(table, first->write.row)),
               table_instant_of(table, action->write.row));
}

typedef struct Warning {
    Exchange *exchange;
    const Part *part;
} Warning;

static Status warn_if_rehearsing(void *argument, Error *error)
{
    const Warning *warning = argument;
    const Recipe *recipe = warning->part->recipe;
    bool is_rehearsing;

    TRY(managed_ask_if_rehearsing(recipe->tables[0], &is_rehearsing, error));
    if (is_rehearsing) {
        managed_object(recipe->tables[0],
                       (Objection){"a batch of one tenant that spans buckets will not be isolated, "
                                   "and will meet the database's size limit",
                                   skim_redact(recipe->text, &warning->exchange->arena)});
    }
    return STATUS_OK;
}

/* Only a batch of one partition has anything to lose. The write stands whatever this does. */
static void warn_of_spanning(Exchange *exchange, const Actions *actions)
{
    const Action *first = actions->items;

    /* A migration may pick a narrower width than the table's, and this one would then fail. */
    bool spans = actions->is_batch && actions->bytes > NEARLY_TOO_LARGE;
    bool is_of_one_tenant = true;
    Error unused;

    if (actions->count < 2 || first->table == NULL || !first->table->definition.adopted ||
        first->table->definition.has_left_origin || exchange->parts[0].recipe->table_count != 1) {
        return;
    }
    for (const Action *action = first + 1; action < first + actions->count; action++) {
        is_of_one_tenant &= is_of_same_tenant(first, action);
        spans |= is_of_one_tenant && !is_in_same_bucket(first, action);
    }
    if (spans && is_of_one_tenant) {
        status_ignore(node_run(&exchange->worker->node, warn_if_rehearsing,
                               &(Warning){exchange, exchange->parts}, &unused));
    }
}

static Status set_kind(const Exchange *exchange, Actions *actions, Error *error)
{
    const Request *request = &exchange->request;
    const Script *script = &exchange->parts[0].recipe->script;
    BatchKind kind = request->is_batch ? request->batch_kind : script->batch_kind;

    for (size_t i = 0; i < exchange->part_count && request->is_batch; i++) {
        Verb verb = exchange->parts[i].recipe->skim.verb;

        if (verb != VERB_INSERT && verb != VERB_UPDATE && verb != VERB_DELETE) {
            return MISUSE(error, "Invalid statement in batch: only UPDATE, INSERT and DELETE "
                                 "statements are allowed.");
        }
    }
    if (kind == BATCH_COUNTER) {
        return MISUSE(error, "Cannot include non-counter statement in a counter batch");
    }
    actions->is_batch = request->is_batch || script->is_batch;
    actions->is_atomic = actions->is_batch && kind == BATCH_LOGGED;

    /* A write that is only a hint is on neither side of a move. */
    actions->consistency =
        request->consistency == CONSISTENCY_ANY ? CONSISTENCY_ONE : request->consistency;
    return STATUS_OK;
}

static Status gather_and_apply(Exchange *exchange, Error *error)
{
    const Request *request = &exchange->request;
    Gathering gathering = {exchange};

    gathering.timestamp = request->has_timestamp ? request->timestamp : clock_write_time();
    TRY(set_kind(exchange, &gathering.actions, error));
    for (size_t i = 0; i < exchange->part_count; i++) {
        const Part *part = &exchange->parts[i];
        const Recipe *recipe = part->recipe;
        Script script = recipe->script;

        if (recipe->kind == RECIPE_RELAY &&
            recipe_parse(exchange, recipe, &exchange->arena, &script, error) != STATUS_OK) {
            return refusal_answer(exchange, recipe, recipe_word_refusal(error, &exchange->arena),
                                  error);
        }

        Status status = add_part(&gathering, part, &script, error);

        if (status != STATUS_OK) {
            return refusal_reconsider(exchange, recipe, status, error);
        }
    }
    TRY(batch_apply(&exchange->worker->node, &gathering.actions, &exchange->arena, error));
    warn_of_spanning(exchange, &gathering.actions);
    exchange_answer_void(exchange);
    return STATUS_OK;
}

/* All of it counts as a request, so that an adoption waits for a batch's foreign statements. */
Status writes_answer(Exchange *exchange, Error *error)
{
    Node *node = &exchange->worker->node;
    int64_t version = node_begin_request(node);
    Status status = json_failure_explain(exchange, gather_and_apply(exchange, error), error);

    node_end_request(node, version);
    return status;
}
