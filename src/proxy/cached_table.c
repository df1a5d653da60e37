#include "proxy/cached_table.h"

#include "catalog/catalog.h"
#include "catalog/open_table.h"
#include "catalog/origin_schema.h"
#include "cql/driver/driver.h"

#include <xxhash.h>

enum { RETRY_PERIOD = 5000 };

ProxyTable *proxy_table_new(Process *process, const Definition *definition)
{
    ProxyTable *proxy_table = memory_new(1, sizeof *proxy_table);
    Arena *arena = &proxy_table->arena;

    arena->is_small = true;
    proxy_table->users = 1;
    proxy_table->process = process;
    proxy_table->name =
        name_copy((QualifiedName){definition->schema.keyspace, definition->schema.name}, arena);
    proxy_table->listed = (Definition){
        .schema = {proxy_table->name.keyspace, proxy_table->name.name},
        .id = arena_string(arena, bytes_of_string(definition->id)),
        .state = definition->state,
        .reference = definition->reference != NULL ? "" : NULL,
        .revision = definition->revision,
    };
    return proxy_table;
}

void proxy_table_release(ProxyTable *proxy_table)
{
    if (--proxy_table->users == 0) {
        table_close(proxy_table->table);
        arena_destroy(&proxy_table->arena);
        free(proxy_table);
    }
}

bool proxy_table_is_current(const ProxyTable *proxy_table, const Definition *definition)
{
    const Definition *listed = &proxy_table->listed;

    return strcmp(listed->id, definition->id) == 0 && listed->state == definition->state &&
           listed->revision == definition->revision &&
           (listed->reference == NULL) == (definition->reference == NULL) &&
           (proxy_table->table == NULL || !proxy_table->table->is_outdated);
}

static Status follow(ProxyTable *proxy_table, uint64_t epoch, Error *error)
{
    Millis began = clock_steady();

    if (proxy_table->table == NULL) {
        Arena arena = {.is_small = true};
        Status status =
            table_open(proxy_table->process, definition_name(&proxy_table->listed.schema, &arena),
                       &proxy_table->table, error);

        arena_destroy(&arena);
        TRY(status);
    }
    proxy_table->following = origin_follow(proxy_table->table, &proxy_table->obstacle);
    proxy_table->followed_epoch = epoch;
    proxy_table->followed_at = began;
    return STATUS_OK;
}

static bool needs_following(const ProxyTable *proxy_table, uint64_t epoch)
{
    return proxy_table->table == NULL || proxy_table->followed_epoch < epoch ||
           (proxy_table->following != STATUS_OK &&
            clock_steady() - proxy_table->followed_at > RETRY_PERIOD);
}

Status proxy_table_get_ready(ProxyTable *proxy_table, uint64_t epoch, Error *error)
{
    if (proxy_table->listed.state != TABLE_READY) {
        return MISUSE(error, "pail is %s it", definition_state_name(proxy_table->listed.state));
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
    if (proxy_table->following == STATUS_MISUSE) {
        *error = proxy_table->obstacle;
        return STATUS_MISUSE;
    }
    return STATUS_OK;
}

static bool needs_proof(const ProxyTable *proxy_table, uint64_t epoch)
{
    bool was_denied = error_is_denial(&proxy_table->denial);

    return proxy_table->proved_epoch < epoch ||
           (!proxy_table->has_rights &&
            (!was_denied || clock_steady() - proxy_table->proved_at > RETRY_PERIOD));
}

/* Any other failure is left for the statement to meet. */
const char *proxy_table_find_denial(ProxyTable *proxy_table, uint64_t epoch)
{
    while (proxy_table->is_proving && needs_proof(proxy_table, epoch)) {
        signal_await(&proxy_table->proved, MILLIS_FOREVER); /* the store's calls have deadlines */
    }
    if (needs_proof(proxy_table, epoch)) {
        Error error;

        proxy_table->is_proving = true;
        proxy_table->has_rights =
            catalog_check_use(proxy_table->process->store, &proxy_table->table->definition,
                              &error) == STATUS_OK ||
            !error_is_denial(&error);
        proxy_table->denial = proxy_table->has_rights ? (Error){0} : error;
        proxy_table->proved_epoch = epoch;
        proxy_table->proved_at = clock_steady();
        proxy_table->is_proving = false;
        signal_wake(&proxy_table->proved);
    }
    return proxy_table->has_rights ? NULL : proxy_table->denial.message;
}

Status proxy_table_ask_if_rehearsing(ProxyTable *proxy_table, bool *is_rehearsing, Error *error)
{
    int64_t version = proxy_table->process->state.version;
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
        if (rehearsal_record(proxy_table->process->store, proxy_table->listed.id, objection,
                             &unused) != STATUS_OK) {
            *slot = 0;
        }
    }
}
