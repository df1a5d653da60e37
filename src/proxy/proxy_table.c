#include "proxy/proxy_table.h"

#include "catalog/catalog.h"
#include "catalog/origin_schema.h"
#include "cql/driver/driver.h"

#include <xxhash.h>

enum { RETRY_PERIOD = 5000 };

ProxyTable *proxy_table_new(CachedTable *cached)
{
    ProxyTable *proxy_table = memory_new(1, sizeof *proxy_table);

    proxy_table->users = 1;
    proxy_table->cached = cached;
    cached->users++;
    return proxy_table;
}

void proxy_table_release(ProxyTable *proxy_table)
{
    if (--proxy_table->users == 0) {
        cached_table_release(proxy_table->cached);
        free(proxy_table);
    }
}

static Status follow(ProxyTable *proxy_table, uint64_t epoch, Error *error)
{
    Millis began = clock_steady();

    TRY(cached_table_open(proxy_table->cached, error));
    proxy_table->table = proxy_table->cached->table;
    proxy_table->follow_status = origin_follow(proxy_table->table, &proxy_table->follow_error);
    proxy_table->followed_epoch = epoch;
    proxy_table->followed_at = began;
    return STATUS_OK;
}

static bool needs_following(const ProxyTable *proxy_table, uint64_t epoch)
{
    return proxy_table->table == NULL || proxy_table->followed_epoch < epoch ||
           (proxy_table->follow_status != STATUS_OK &&
            clock_steady() - proxy_table->followed_at > RETRY_PERIOD);
}

Status proxy_table_get_ready(ProxyTable *proxy_table, uint64_t epoch, Error *error)
{
    if (proxy_table->cached->listed.state != TABLE_READY) {
        return MISUSE(error, "pail is %s it",
                      definition_state_name(proxy_table->cached->listed.state));
    }
    while (proxy_table->is_following && needs_following(proxy_table, epoch)) {
        signal_await(&proxy_table->followed, MILLIS_FOREVER); /* the store's calls have deadlines */
    }
    if (needs_following(proxy_table, epoch)) {
        proxy_table->is_following = true;
        Status status = follow(proxy_table, epoch, error);

        proxy_table->is_following = false;
        signal_wake(&proxy_table->followed);
        TRY(status);
    }
    if (proxy_table->table->is_outdated) {
        return CONFLICT(error, "the table has been altered");
    }
    if (proxy_table->follow_status == STATUS_MISUSE) {
        *error = proxy_table->follow_error;
        return STATUS_MISUSE;
    }
    return STATUS_OK;
}

static bool needs_rights_check(const ProxyTable *proxy_table, uint64_t epoch)
{
    bool was_denied = error_is_denial(&proxy_table->denial);

    return proxy_table->checked_epoch < epoch ||
           (!proxy_table->has_rights &&
            (!was_denied || clock_steady() - proxy_table->checked_at > RETRY_PERIOD));
}

/* Any other failure is left for the statement to meet. */
const char *proxy_table_find_denial(ProxyTable *proxy_table, uint64_t epoch)
{
    while (proxy_table->is_checking && needs_rights_check(proxy_table, epoch)) {
        signal_await(&proxy_table->checked, MILLIS_FOREVER); /* the store's calls have deadlines */
    }
    if (needs_rights_check(proxy_table, epoch)) {
        Error error;

        proxy_table->is_checking = true;
        proxy_table->has_rights =
            catalog_check_use(proxy_table->cached->process->store, &proxy_table->table->definition,
                              &error) == STATUS_OK ||
            !error_is_denial(&error);
        proxy_table->denial = proxy_table->has_rights ? (Error){0} : error;
        proxy_table->checked_epoch = epoch;
        proxy_table->checked_at = clock_steady();
        proxy_table->is_checking = false;
        signal_wake(&proxy_table->checked);
    }
    return proxy_table->has_rights ? NULL : proxy_table->denial.message;
}

Status proxy_table_ask_if_rehearsing(ProxyTable *proxy_table, bool *is_rehearsing, Error *error)
{
    int64_t version = proxy_table->cached->process->state.version;
    Table *table = proxy_table->table;

    *is_rehearsing = table != NULL && proxy_table->is_rehearsing;
    if (table != NULL && proxy_table->rehearsal_version != version) {
        TRY(table_catch_up(table, error));
        TRY(rehearsal_lasts(table->store, &table->definition, is_rehearsing, error));
        proxy_table->is_rehearsing = *is_rehearsing;
        proxy_table->rehearsal_version = version;
    }
    return STATUS_OK;
}

void proxy_table_record_objection(ProxyTable *proxy_table, Objection objection)
{
    uint64_t hash = XXH3_64bits_withSeed(objection.statement, strlen(objection.statement),
                                         XXH3_64bits(objection.cause, strlen(objection.cause)));
    uint64_t *slot = &proxy_table->objections[hash % REMEMBERED_OBJECTIONS];
    Error unused;

    /* After a failure the statement's next run tries again. */
    if (*slot != hash) {
        *slot = hash;
        if (rehearsal_record(proxy_table->cached->process->store, proxy_table->cached->listed.id,
                             objection, &unused) != STATUS_OK) {
            *slot = 0;
        }
    }
}
