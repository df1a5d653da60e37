#include "proxy/statements/refusal.h"

#include "proxy/statements/relay.h"
#include "table/legal_hold.h"

typedef struct Rehearsal {
    ProxyRequest *request;
    bool was_relayed;
    Reply reply;
} Rehearsal;

/* A request is run again if its lease broke, but a conditional write must go only once. */
static Status relay_if_rehearsing(void *argument, Error *error)
{
    Rehearsal *rehearsal = argument;
    ProxyRequest *request = rehearsal->request;
    bool may_pass = !rehearsal->was_relayed;
    size_t table_count = 0;

    for (size_t j = 0; j < request->part_count; j++) {
        const RequestPart *part = &request->parts[j];

        for (size_t i = 0; i < part->plan->table_count && may_pass; i++) {
            TRY(proxy_table_ask_if_rehearsing(part->plan->tables[i], &may_pass, error));
            if (may_pass && part->plan->outline.verb != VERB_SELECT) {
                TRY(holds_refuse_if_any(request->worker->store,
                                        part->plan->tables[i]->cached->listed.id,
                                        "writes that pail cannot look into", error));
            }
        }
        table_count += part->plan->table_count;
    }
    may_pass &= table_count > 0;
    rehearsal->was_relayed |= may_pass;
    return may_pass ? relay_send(request, &rehearsal->reply, error) : STATUS_OK;
}

static void record(ProxyRequest *request, const Plan *plan, const char *cause)
{
    Objection objection = {cause, outline_redact(plan->text, &request->arena)};

    for (size_t j = 0; j < request->part_count; j++) {
        const RequestPart *part = &request->parts[j];

        for (size_t i = 0; i < part->plan->table_count; i++) {
            proxy_table_record_objection(part->plan->tables[i], objection);
        }
    }
}

Status refusal_try_relaying(ProxyRequest *request, const Plan *plan, const char *cause,
                            bool *was_relayed, Error *error)
{
    Rehearsal rehearsal = {request};

    TRY(process_run_request(&request->worker->process, relay_if_rehearsing, &rehearsal, error));
    *was_relayed = rehearsal.was_relayed;
    if (!rehearsal.was_relayed) {
        return STATUS_OK;
    }
    if (cause != NULL && !server_blames_request(rehearsal.reply.error_code)) {
        record(request, plan, cause);
    }
    request_answer_reply(request, &rehearsal.reply);
    return STATUS_OK;
}

Status refusal_answer(ProxyRequest *request, const Plan *plan, const char *cause, Error *error)
{
    bool was_relayed;

    TRY(refusal_try_relaying(request, plan, cause, &was_relayed, error));
    if (was_relayed) {
        return STATUS_OK;
    }
    TRY(relay_check_statement(request, plan, error));
    return MISUSE(error, "pail refuses this: %s", cause);
}

/* The failure's own message may quote a value, so it is not what is recorded. */
Status refusal_relay_after_failure(ProxyRequest *request, const Plan *plan, Status status,
                                   Error *error)
{
    bool was_relayed = false;
    Error first = *error;

    if (status != STATUS_MISUSE && error_code(error) != SERVER_INVALID) {
        return status;
    }

    /* A write whose relay failed may have been applied, so it must not be called invalid. */
    TRY(refusal_try_relaying(request, plan,
                             "one of its values is past a limit, or pail cannot work it out",
                             &was_relayed, error));
    *error = first;
    return was_relayed ? STATUS_OK : status;
}
