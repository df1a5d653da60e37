#include "proxy/statements/authorization.h"

#include "store/cassandra/system_queries.h"

/* After RENEWAL_AGE one request checks again, while the others go on until GRANT_LIFE. */
enum { RENEWAL_AGE = 1000, GRANT_LIFE = 2000 };

struct Grant {
    QualifiedName table;
    bool modifies;
    Millis renew_at;
    Millis expires_at;
    Grant *next;
};

static Grant *find_grant(const Backend *backend, QualifiedName table, bool modifies)
{
    Grant *grant = backend->grants;

    while (grant != NULL && (grant->modifies != modifies || !names_equal(grant->table, table))) {
        grant = grant->next;
    }
    return grant;
}

static Grant *add_grant(Backend *backend, QualifiedName table, bool modifies)
{
    Grant *grant = ARENA_NEW(&backend->arena, Grant);

    *grant = (Grant){name_copy(table, &backend->arena), modifies, .next = backend->grants};
    backend->grants = grant;
    return grant;
}

static Status probe(ProxyRequest *request, QualifiedName table, bool modifies, Error *error)
{
    BackendPool *pool = &request->worker->pool;
    BackendCall call = {.token = backend_pool_any_token(pool), .arena = &request->arena};
    Query query;

    TRY(system_query_make_probe(request->worker->store, table, modifies, call.arena, &query,
                                error));
    call.frame = backend_make_query(&query, call.arena);
    TRY(backend_call(pool, request->backend, &call, error));
    return reply_check(&call.reply, error);
}

Status authorization_check(ProxyRequest *request, QualifiedName table, bool modifies, Error *error)
{
    Grant *grant = find_grant(request->backend, table, modifies);
    Millis now = clock_steady();

    if (grant != NULL && now < grant->renew_at) {
        return STATUS_OK;
    }
    if (grant != NULL) {
        grant->renew_at = grant->expires_at;
    }

    Status status = probe(request, table, modifies, error);

    grant = find_grant(request->backend, table, modifies);
    if (status == STATUS_OK) {
        grant = grant != NULL ? grant : add_grant(request->backend, table, modifies);
        grant->renew_at = now + RENEWAL_AGE;
        grant->expires_at = now + GRANT_LIFE;
    } else if (grant != NULL) {
        grant->renew_at = grant->expires_at = 0;
    }
    return status;
}
