#include "proxy/json_failure.h"

#include "proxy/recipe.h"

/*
 * Sends the JSON to the data table, as it is. The database reads all its values, and only then
 * finds that it lacks the bucket, so this fails either way and writes nothing.
 */
static bool find_bad_value(Exchange *exchange, const Edit *edit, const Evaluator *evaluator,
                           Error *cause)
{
    const Schema *data = table_relation(edit->table, HOME_BUCKETS);
    const char *bucket = data->columns[edit->table->schema->partition_count].name;
    Buffer text = {0};
    Reply reply;
    Cell json;

    if (edit->dml->json == NULL || evaluate_term(evaluator, edit->dml->json, type_native(TYPE_TEXT),
                                                 &json, cause) != STATUS_OK) {
        return false;
    }
    buffer_add_string(&text, "INSERT INTO ");
    name_render(data->keyspace, data->name, &text);
    buffer_add_string(&text, " JSON ?");

    Query query = {buffer_finish(&text, &exchange->arena), .values = &json, .value_count = 1,
                   .consistency = CONSISTENCY_ONE};

    return client_run(exchange->worker->client, &query, &exchange->arena, &reply, cause) !=
               STATUS_OK &&
           error_code(cause) == SERVER_INVALID && strstr(cause->message, bucket) == NULL;
}

Status json_failure_explain(Exchange *exchange, Status status, Error *error)
{
    if (status == STATUS_OK || error_code(error) != SERVER_FUNCTION_FAILURE) {
        return status;
    }
    for (const Part *part = exchange->parts; part < exchange->parts + exchange->part_count;
         part++) {
        const Recipe *recipe = part->recipe;
        Evaluator evaluator = {exchange->worker->store, &exchange->arena};
        Error cause;

        if (recipe->edits == NULL || exchange_bind(exchange, part, recipe->script.marker_count,
                                                   &evaluator.values, &cause) != STATUS_OK) {
            continue;
        }
        for (const Edit *edit = recipe->edits; edit < recipe->edits + recipe->script.count;
             edit++) {
            if (edit->table != NULL && find_bad_value(exchange, edit, &evaluator, &cause)) {
                *error = cause;
                return STATUS_MISUSE;
            }
        }
    }
    return status;
}
