#include "proxy/statements/reads.h"

#include "proxy/statements/authorization.h"
#include "proxy/statements/refusal.h"
#include "query/select_page.h"

/* A read that began before its table was adopted goes on with the database's own state. */
static Status answer_foreign_state(ProxyRequest *request, const Plan *plan, Error *error)
{
    bool was_relayed;

    TRY(refusal_try_relaying(request, plan, NULL, &was_relayed, error));
    if (was_relayed) {
        return STATUS_OK;
    }
    error_set(error, "Invalid value for the paging state");
    return error_give_code(error, SERVER_PROTOCOL);
}

Status reads_answer(ProxyRequest *request, const RequestPart *part, Error *error)
{
    const RequestBody *body = &request->body;
    const Plan *plan = part->plan;
    Evaluator evaluator = {request->worker->store, &request->arena};
    PageRequest page = {
        .consistency = body->consistency,
        .page_size = body->page_size,
        .is_abandoned = &request->client->is_gone,
        .scratch = &request->scratch,
        .rows = &request->rows,
    };

    TRY(request_bind(request, part, plan->script.marker_count, &evaluator.values, error));
    TRY(authorization_check(request, plan->tables[0]->cached->name, false, error));
    if (cell_has_value(body->paging_state) &&
        !paging_state_decode(plan->select.table->schema, body->paging_state, &request->arena,
                             &page.start)) {
        return answer_foreign_state(request, plan, error);
    }

    Status status = select_page_fetch(&plan->select, &evaluator, &page, error);

    if (status != STATUS_OK) {
        return page.start.tenant == NULL ? refusal_relay_after_failure(request, plan, status, error)
                                         : status;
    }
    request_answer_rows(request, &plan->result, page.row_count, page.paging_state);
    return STATUS_OK;
}
