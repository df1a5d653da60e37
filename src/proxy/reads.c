#include "proxy/reads.h"

#include "proxy/recipe.h"
#include "proxy/refusal.h"
#include "proxy/rights.h"
#include "translate/fetch.h"

/* A read that began before its table was adopted goes on with the database's own state. */
static Status answer_foreign_state(Exchange *exchange, const Recipe *recipe, Error *error)
{
    bool was_relayed;

    TRY(refusal_try_relaying(exchange, recipe, NULL, &was_relayed, error));
    if (was_relayed) {
        return STATUS_OK;
    }
    error_set(error, "Invalid value for the paging state");
    return error_give_code(error, SERVER_PROTOCOL);
}

Status reads_answer(Exchange *exchange, const Part *part, Error *error)
{
    const Request *request = &exchange->request;
    const Recipe *recipe = part->recipe;
    Evaluator evaluator = {exchange->worker->store, &exchange->arena};
    Fetch fetch = {
        .consistency = request->consistency,
        .page_size = request->page_size,
        .is_abandoned = &exchange->caller->is_gone,
        .scratch = &exchange->scratch,
        .rows = &exchange->rows,
    };

    TRY(exchange_bind(exchange, part, recipe->script.marker_count, &evaluator.values, error));
    TRY(rights_check(exchange, recipe->tables[0]->name, false, error));
    if (cell_has_value(request->paging_state) &&
        !bookmark_decode(recipe->select.table->schema, request->paging_state, &exchange->arena,
                         &fetch.start)) {
        return answer_foreign_state(exchange, recipe, error);
    }

    Status status = fetch_page(&recipe->select, &evaluator, &fetch, error);

    if (status != STATUS_OK) {
        return fetch.start.tenant == NULL ? refusal_reconsider(exchange, recipe, status, error)
                                          : status;
    }
    exchange_answer_rows(exchange, &recipe->result, fetch.row_count, fetch.paging_state);
    return STATUS_OK;
}
