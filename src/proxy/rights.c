#include "proxy/rights.h"

#include "cluster/inquiry.h"

/* In between, one request tries again while the others go on. */
enum { RENEWAL_AGE = 1000, GRANT_LIFE = 2000 };

struct Grant {
    QualifiedName table;
    bool modifies;
    Millis renew_at;
    Millis expires_at;
    Grant *next;
};

static Grant *find_grant(const Link *link, QualifiedName table, bool modifies)
{
    Grant *grant = link->grants;

    while (grant != NULL && (grant->modifies != modifies || !names_equal(grant->table, table))) {
        grant = grant->next;
    }
    return grant;
}

static Grant *add_grant(Link *link, QualifiedName table, bool modifies)
{
    Grant *grant = ARENA_NEW(&link->arena, Grant);

    *grant = (Grant){name_copy(table, &link->arena), modifies, .next = link->grants};
    link->grants = grant;
    return grant;
}

static Status probe(Exchange *exchange, QualifiedName table, bool modifies, Error *error)
{
    Links *links = &exchange->worker->links;
    Delivery delivery = {.token = links_any_token(links), .arena = &exchange->arena};
    Query query;

    TRY(inquiry_make_probe(exchange->worker->store, table, modifies, delivery.arena, &query,
                           error));
    delivery.request = link_make_query(&query, delivery.arena);
    TRY(link_deliver(links, exchange->link, &delivery, error));
    return reply_check(&delivery.reply, error);
}

Status rights_check(Exchange *exchange, QualifiedName table, bool modifies, Error *error)
{
    Grant *grant = find_grant(exchange->link, table, modifies);
    Millis now = clock_steady();

    if (grant != NULL && now < grant->renew_at) {
        return STATUS_OK;
    }
    if (grant != NULL) {
        grant->renew_at = grant->expires_at;
    }

    Status status = probe(exchange, table, modifies, error);

    grant = find_grant(exchange->link, table, modifies);
    if (status == STATUS_OK) {
        grant = grant != NULL ? grant : add_grant(exchange->link, table, modifies);
        grant->renew_at = now + RENEWAL_AGE;
        grant->expires_at = now + GRANT_LIFE;
    } else if (grant != NULL) {
        grant->renew_at = grant->expires_at = 0;
    }
    return status;
}
