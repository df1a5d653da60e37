#include "proxy/refusal.h"

#include "proxy/recipe.h"
#include "proxy/relay.h"
#include "table/holds.h"

typedef struct Rehearsal {
    Exchange *exchange;
    bool was_relayed;
    Reply reply;
} Rehearsal;

/* A request is run again if its lease broke, but a conditional write must go only once. */
static Status relay_if_rehearsing(void *argument, Error *error)
{
    Rehearsal *rehearsal = argument;
    Exchange *exchange = rehearsal->exchange;
    bool may_pass = !rehearsal->was_relayed;
    size_t table_count = 0;

    for (size_t j = 0; j < exchange->part_count; j++) {
        const Part *part = &exchange->parts[j];

        for (size_t i = 0; i < part->recipe->table_count && may_pass; i++) {
            TRY(managed_ask_if_rehearsing(part->recipe->tables[i], &may_pass, error));
            if (may_pass && part->recipe->skim.verb != VERB_SELECT) {
                TRY(holds_refuse_if_any(exchange->worker->store, part->recipe->tables[i]->listed.id,
                                        "writes that pail cannot look into", error));
            }
        }
        table_count += part->recipe->table_count;
    }
    may_pass &= table_count > 0;
    rehearsal->was_relayed |= may_pass;
    return may_pass ? relay_send(exchange, &rehearsal->reply, error) : STATUS_OK;
}

static void record(Exchange *exchange, const Recipe *recipe, const char *cause)
{
    Objection objection = {cause, skim_redact(recipe->text, &exchange->arena)};

    for (size_t j = 0; j < exchange->part_count; j++) {
        const Part *part = &exchange->parts[j];

        for (size_t i = 0; i < part->recipe->table_count; i++) {
            managed_object(part->recipe->tables[i], objection);
        }
    }
}

Status refusal_try_relaying(Exchange *exchange, const Recipe *recipe, const char *cause,
                            bool *was_relayed, Error *error)
{
    Rehearsal rehearsal = {exchange};

    TRY(node_run(&exchange->worker->node, relay_if_rehearsing, &rehearsal, error));
    *was_relayed = rehearsal.was_relayed;
    if (!rehearsal.was_relayed) {
        return STATUS_OK;
    }
    if (cause != NULL && !server_blames_request(rehearsal.reply.error_code)) {
        record(exchange, recipe, cause);
    }
    exchange_answer_reply(exchange, &rehearsal.reply);
    return STATUS_OK;
}

Status refusal_answer(Exchange *exchange, const Recipe *recipe, const char *cause, Error *error)
{
    bool was_relayed;

    TRY(refusal_try_relaying(exchange, recipe, cause, &was_relayed, error));
    if (was_relayed) {
        return STATUS_OK;
    }
    TRY(relay_check_statement(exchange, recipe, error));
    return MISUSE(error, "pail refuses this: %s", cause);
}

/* The failure's own message may quote a value, so it is not what is recorded. */
Status refusal_reconsider(Exchange *exchange, const Recipe *recipe, Status status, Error *error)
{
    bool was_relayed = false;
    Error first = *error;

    if (status != STATUS_MISUSE && error_code(error) != SERVER_INVALID) {
        return status;
    }

    /* A write whose relay failed may have been applied, so it must not be called invalid. */
    TRY(refusal_try_relaying(exchange, recipe,
                             "one of its values is past a limit, or pail cannot work it out",
                             &was_relayed, error));
    *error = first;
    return was_relayed ? STATUS_OK : status;
}
