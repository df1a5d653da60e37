#include "proxy/statements/writes.h"

#include "cql/parser/rewrite.h"
#include "proxy/statements/authorization.h"
#include "proxy/statements/json_errors.h"
#include "proxy/statements/planner.h"
#include "proxy/statements/refusal.h"

/* Cassandra refuses a batch of several partitions from 50 KiB, of which cells are only a part. */
enum { NEARLY_TOO_LARGE = 20 * KIB };

typedef struct BatchBuilder {
    ProxyRequest *request;
    Actions actions;
    int64_t timestamp;
} BatchBuilder;

/*
 * A statement on another table goes with the rest, under pail's role, so a logged batch stays
 * whole.
 */
static void add_foreign(BatchBuilder *builder, const Dml *dml, const Cell *values,
                        int64_t timestamp)
{
    Arena *arena = &builder->request->arena;
    Operation *operation = ARENA_NEW(arena, Operation);
    size_t count = dml->phrase.marker_count;

    operation->kind = OPERATION_FOREIGN;
    operation->clause = (Clause){dml_qualify(dml, arena),
                                 count > 0 ? values + dml->phrase.first_marker : NULL, count};
    ARENA_PUSH(arena, builder->actions.items, builder->actions.count,
               ((Action){.write = {.timestamp = timestamp, .operation = operation}}));
}

static Status add_part(BatchBuilder *builder, const RequestPart *part, const Script *script,
                       Error *error)
{
    ProxyRequest *request = builder->request;
    const Modification *modifications = part->plan->modifications;
    Evaluator evaluator = {request->worker->store, &request->arena};
    int64_t timestamp = builder->timestamp;

    TRY(request_bind(request, part, script->marker_count, &evaluator.values, error));
    TRY(evaluate_timestamp(&evaluator, script->timestamp, &timestamp, error));
    for (size_t i = 0; i < script->count; i++) {
        const Dml *dml = &script->statements[i];

        if (script->timestamp != NULL && dml->timestamp != NULL) {
            return MISUSE(error, "Timestamp must be set either on BATCH or individual statements");
        }
        if (dml->table.keyspace == NULL) {
            return MISUSE(error, "No keyspace has been specified for %s", dml->table.name);
        }
        TRY(authorization_check(request, dml->table, true, error));
        if (modifications != NULL && modifications[i].table != NULL) {
            TRY(modification_add_actions(&modifications[i], &evaluator, timestamp,
                                         &builder->actions, error));
        } else {
            add_foreign(builder, dml, evaluator.values, timestamp);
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
    ProxyRequest *request;
    const RequestPart *part;
} Warning;

static Status warn_if_rehearsing(void *argument, Error *error)
{
    const Warning *warning = argument;
    const Plan *plan = warning->part->plan;
    bool is_rehearsing;

    TRY(proxy_table_ask_if_rehearsing(plan->tables[0], &is_rehearsing, error));
    if (is_rehearsing) {
        proxy_table_record_objection(
            plan->tables[0],
            (Objection){"a batch of one tenant that spans buckets will not be isolated, "
                        "and will meet the database's size limit",
                        outline_redact(plan->text, &warning->request->arena)});
    }
    return STATUS_OK;
}

/* Only a batch of one partition has anything to lose. The write stands whatever this does. */
static void warn_of_spanning(ProxyRequest *request, const Actions *actions)
{
    const Action *first = actions->items;

    /* A migration may pick a narrower width than the table's, and this one would then fail. */
    bool spans = actions->is_batch && actions->bytes > NEARLY_TOO_LARGE;
    bool is_of_one_tenant = true;
    Error unused;

    if (actions->count < 2 || first->table == NULL || !first->table->definition.adopted ||
        first->table->definition.has_left_origin || request->parts[0].plan->table_count != 1) {
        return;
    }
    for (const Action *action = first + 1; action < first + actions->count; action++) {
        is_of_one_tenant &= is_of_same_tenant(first, action);
        spans |= is_of_one_tenant && !is_in_same_bucket(first, action);
    }
    if (spans && is_of_one_tenant) {
        status_ignore(process_run_request(&request->worker->process, warn_if_rehearsing,
                                          &(Warning){request, request->parts}, &unused));
    }
}

static Status set_kind(const ProxyRequest *request, Actions *actions, Error *error)
{
    const RequestBody *body = &request->body;
    const Script *script = &request->parts[0].plan->script;
    BatchKind kind = body->is_batch ? body->batch_kind : script->batch_kind;

    for (size_t i = 0; i < request->part_count && body->is_batch; i++) {
        Verb verb = request->parts[i].plan->outline.verb;

        if (verb != VERB_INSERT && verb != VERB_UPDATE && verb != VERB_DELETE) {
            return MISUSE(error, "Invalid statement in batch: only UPDATE, INSERT and DELETE "
                                 "statements are allowed.");
        }
    }
    if (kind == BATCH_COUNTER) {
        return MISUSE(error, "Cannot include non-counter statement in a counter batch");
    }
    actions->is_batch = body->is_batch || script->is_batch;
    actions->is_atomic = actions->is_batch && kind == BATCH_LOGGED;

    /* At ANY a write may be only a hint, which neither side of a move would show. */
    actions->consistency =
        body->consistency == CONSISTENCY_ANY ? CONSISTENCY_ONE : body->consistency;
    return STATUS_OK;
}

static Status build_and_apply(ProxyRequest *request, Error *error)
{
    const RequestBody *body = &request->body;
    BatchBuilder builder = {request};

    builder.timestamp = body->has_timestamp ? body->timestamp : clock_write_time();
    TRY(set_kind(request, &builder.actions, error));
    for (size_t i = 0; i < request->part_count; i++) {
        const RequestPart *part = &request->parts[i];
        const Plan *plan = part->plan;
        Script script = plan->script;

        if (plan->kind == PLAN_RELAY &&
            plan_parse(request, plan, &request->arena, &script, error) != STATUS_OK) {
            return refusal_answer(request, plan, plan_refusal_text(error, &request->arena), error);
        }

        Status status = add_part(&builder, part, &script, error);

        if (status != STATUS_OK) {
            return refusal_relay_after_failure(request, plan, status, error);
        }
    }
    TRY(batch_apply(&request->worker->process, &builder.actions, &request->arena, error));
    warn_of_spanning(request, &builder.actions);
    request_answer_void(request);
    return STATUS_OK;
}

/* All of it counts as a request, so that an adoption waits for a batch's foreign statements. */
Status writes_answer(ProxyRequest *request, Error *error)
{
    Process *process = &request->worker->process;
    int64_t version = process_begin_request(process);
    Status status = json_errors_explain(request, build_and_apply(request, error), error);

    process_end_request(process, version);
    return status;
}
