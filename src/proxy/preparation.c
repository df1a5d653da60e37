#include "proxy/preparation.h"

#include "proxy/recipe.h"

#include <openssl/evp.h>

static Status make_memo(Exchange *exchange, Bytes id, Bytes prepared, Bytes text,
                        const char *keyspace, Memo **made, Error *error)
{
    Memo *memo;

    TRY(memo_new(id, prepared, exchange->atlas->edition, &memo, error));
    if (keyspace != NULL) {
        keyspace = arena_string(&memo->arena, bytes_of_string(keyspace));
    }

    Status status = recipe_make(exchange, arena_copy(&memo->arena, text), keyspace, &memo->arena,
                                &memo->recipe, error);

    if (status != STATUS_OK) {
        memo_release(memo);
        return status;
    }
    *made = memo;
    return STATUS_OK;
}

/* Gives the reply the id that Cassandra would have given the client's own text. */
static void restore_id(const Recipe *recipe, Reply *reply, Arena *arena)
{
    const Dml *dml = recipe->select.dml;
    Buffer named = {0};
    uint8_t digest[EVP_MAX_MD_SIZE];
    unsigned size = 0;

    if (memchr(dml->table_text.data, '.', dml->table_text.size) == NULL) {
        buffer_add_string(&named, recipe->keyspace);
    }
    buffer_add(&named, recipe->text);

    Bytes text = buffer_finish(&named, arena);

    if (EVP_Digest(text.data, text.size, digest, &size, EVP_md5(), NULL) == 1 &&
        size == reply->prepared_id.size) {
        memcpy((uint8_t *)reply->prepared_id.data, digest, size);
    }
}

/* pail needs no index for a search by reference, though the origin would. */
static Status prepare_search(Exchange *exchange, Bytes text, Delivery *delivery, Error *error)
{
    Arena *arena = &exchange->arena;
    Recipe *recipe;

    TRY(recipe_make(exchange, text, exchange->link->settings.keyspace, arena, &recipe, error));
    if (recipe->kind != RECIPE_SELECT || recipe->select.where.reference == NULL) {
        return STATUS_OK;
    }

    const Dml *dml = recipe->select.dml;

    delivery->request =
        link_make_prepare(recipe_allow_filtering(dml, dml->phrase.text, arena), arena);
    TRY(link_deliver(&exchange->worker->links, exchange->link, delivery, error));
    if (delivery->reply.kind == RESULT_PREPARED) {
        restore_id(recipe, &delivery->reply, arena);
    }
    return STATUS_OK;
}

Status preparation_answer(Exchange *exchange, Error *error)
{
    Links *links = &exchange->worker->links;
    Bytes text = exchange->request.statements[0].text;
    Delivery delivery = {exchange->frame, links_any_token(links), .arena = &exchange->arena};
    const Reply *reply = &delivery.reply;
    Memo *memo;

    TRY(link_deliver(links, exchange->link, &delivery, error));
    if (reply->error_code == SERVER_INVALID) {
        TRY(prepare_search(exchange, text, &delivery, error));
    }
    if (reply->kind == RESULT_PREPARED) {
        TRY(make_memo(exchange, reply->prepared_id, reply->body, text,
                      exchange->link->settings.keyspace, &memo, error));
        memos_put(&exchange->worker->statements, memo);
        memo_release(memo);
    }
    exchange_answer_reply(exchange, reply);
    return STATUS_OK;
}

/* As the database does, this forgets a statement whose columns have changed or gone. */
static Status renew(Exchange *exchange, Part *part, Error *error)
{
    Memos *memos = &exchange->worker->statements;
    Memo *old = part->memo;
    Memo *fresh = NULL;
    Status status = make_memo(exchange, old->key, old->prepared, old->recipe->text,
                              old->recipe->keyspace, &fresh, error);

    if (status != STATUS_OK &&
        (status == STATUS_CONFLICT || !server_blames_request(error_code(error)))) {
        return status;
    }
    if (fresh != NULL && fresh->recipe->result.count > 0 &&
        !bytes_equal(fresh->recipe->result.specs, old->description.result.specs)) {
        memo_release(fresh);
        fresh = NULL;
    }
    if (fresh != NULL) {
        memos_put(memos, fresh);
    } else {
        memos_forget(memos, old->key);
    }
    part->memo = fresh;
    memo_release(old);
    return STATUS_OK;
}

Status preparation_recall(Exchange *exchange, Part *part, Error *error)
{
    part->memo = memos_find(&exchange->worker->statements, part->submission->id);
    if (part->memo == NULL) {
        return STATUS_OK;
    }
    part->memo->users++;

    /* What stood in the way of a refused one may have passed. */
    if (part->memo->edition != exchange->atlas->edition ||
        part->memo->recipe->kind == RECIPE_REFUSED) {
        TRY(renew(exchange, part, error));
    }
    part->recipe = part->memo != NULL ? part->memo->recipe : NULL;
    return STATUS_OK;
}
