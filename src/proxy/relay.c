#include "proxy/relay.h"

#include "cql/token.h"
#include "proxy/recipe.h"
#include "runtime/fault.h"

static int64_t token_of(Exchange *exchange)
{
    const Part *part = exchange->part_count > 0 ? exchange->parts : &(Part){0};
    Cell key[SCHEMA_MAX_KEY_COLUMNS];
    size_t count = part->memo != NULL ? part->memo->description.key_count : 0;

    for (size_t i = 0; i < count; i++) {
        size_t marker = part->memo->description.key_markers[i];

        if (i == COUNT_OF(key) || marker >= part->submission->value_count) {
            count = 0;
            break;
        }
        key[i] = part->submission->values[marker];
    }
    return count > 0 && key[0].size > 0 ? token_of_partition(key, count)
                                        : links_any_token(&exchange->worker->links);
}

static Status prepare(Exchange *exchange, const Recipe *recipe, Delivery *delivery, Error *error)
{
    Links *links = &exchange->worker->links;
    Link *link = links_take(links, exchange->link->settings.token, recipe->keyspace);

    delivery->request = link_make_prepare(recipe->text, &exchange->arena);
    delivery->arena = &exchange->arena;

    Status status = link_deliver(links, link, delivery, error);

    link_release(link);
    return status;
}

Status relay_check_statement(Exchange *exchange, const Recipe *recipe, Error *error)
{
    Delivery delivery = {.token = links_any_token(&exchange->worker->links)};

    TRY(prepare(exchange, recipe, &delivery, error));
    return reply_check(&delivery.reply, error);
}

/* False where the client must hear that it is unprepared: its metadata is out of date. */
static bool prepare_again(Exchange *exchange, const Delivery *refused)
{
    Delivery delivery = {.node = refused->node};
    Error unused;

    for (size_t i = 0; i < exchange->part_count; i++) {
        const Part *part = &exchange->parts[i];

        if (part->memo != NULL && bytes_equal(part->memo->key, refused->reply.prepared_id)) {
            return prepare(exchange, part->recipe, &delivery, &unused) == STATUS_OK &&
                   bytes_equal(delivery.reply.body, part->memo->prepared);
        }
    }
    return false;
}

Status relay_send(Exchange *exchange, Reply *reply, Error *error)
{
    Worker *worker = exchange->worker;
    Delivery delivery = {exchange->frame, token_of(exchange), .arena = &exchange->arena};
    size_t attempts = 0;

    do {
        TRY(link_deliver(&worker->links, exchange->link, &delivery, error));
    } while (delivery.reply.error_code == SERVER_UNPREPARED && attempts++ < exchange->part_count &&
             prepare_again(exchange, &delivery));

    FAULT_POINT("relay.before_reply", error);
    *reply = delivery.reply;
    if (reply->kind == RESULT_SCHEMA_CHANGE) {
        /* The change is made. A driver that waited in vain would only warn. */
        status_ignore(client_await_agreement(worker->client, error));
        atlas_doubt(&worker->cartographer);
    }
    return STATUS_OK;
}

/* It counts as a request, so that an adoption waits for what went straight to the origin. */
Status relay_answer(Exchange *exchange, Error *error)
{
    Node *node = &exchange->worker->node;
    int64_t version = node_begin_request(node);
    Reply reply;
    Status status = relay_send(exchange, &reply, error);

    node_end_request(node, version);
    TRY(status);
    exchange_answer_reply(exchange, &reply);
    return STATUS_OK;
}

Status relay_use(Exchange *exchange, const Recipe *recipe, Error *error)
{
    Links *links = &exchange->worker->links;
    Link *link = links_take(links, exchange->link->settings.token, recipe->skim.names[0].keyspace);
    Query query = {recipe->text, .consistency = CONSISTENCY_ONE};
    Delivery delivery = {link_make_query(&query, &exchange->arena), links_any_token(links),
                         .arena = &exchange->arena, .needs_keyspace = true};
    Status status = link_deliver(links, link, &delivery, error);

    if (status == STATUS_OK && delivery.reply.kind == RESULT_KEYSPACE) {
        link_release(exchange->caller->link);
        exchange->caller->link = link_hold(link);
    }
    link_release(link);
    TRY(status);
    exchange_answer_reply(exchange, &delivery.reply);
    return STATUS_OK;
}
