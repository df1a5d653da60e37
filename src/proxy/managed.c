#include "proxy/managed.h"

#include "cql/client.h"
#include "table/catalog.h"
#include "table/origin.h"

#include <xxhash.h>

enum { RETRY_PERIOD = 5000 };

Managed *managed_new(Node *node, const Definition *definition)
{
    Managed *managed = memory_new(1, sizeof *managed);
    Arena *arena = &managed->arena;

    arena->is_small = true;
    managed->users = 1;
    managed->node = node;
    managed->name =
        name_copy((QualifiedName){definition->schema.keyspace, definition->schema.name}, arena);
    managed->listed = (Definition){
        .schema = {managed->name.keyspace, managed->name.name},
        .id = arena_string(arena, bytes_of_string(definition->id)),
        .state = definition->state,
        .reference = definition->reference != NULL ? "" : NULL,
        .revision = definition->revision,
    };
    return managed;
}

void managed_release(Managed *managed)
{
    if (--managed->users == 0) {
        table_close(managed->table);
        arena_destroy(&managed->arena);
        free(managed);
    }
}

bool managed_is_current(const Managed *managed, const Definition *definition)
{
    const Definition *listed = &managed->listed;

    return strcmp(listed->id, definition->id) == 0 && listed->state == definition->state &&
           listed->revision == definition->revision &&
           (listed->reference == NULL) == (definition->reference == NULL) &&
           (managed->table == NULL || !managed->table->is_outdated);
}

static Status follow(Managed *managed, uint64_t epoch, Error *error)
{
    Millis began = clock_steady();

    if (managed->table == NULL) {
        Arena arena = {.is_small = true};
        Status status = table_open(managed->node, definition_name(&managed->listed.schema, &arena),
                                   &managed->table, error);

        arena_destroy(&arena);
        TRY(status);
    }
    managed->following = origin_follow(managed->table, &managed->obstacle);
    managed->followed_epoch = epoch;
    managed->followed_at = began;
    return STATUS_OK;
}

static bool needs_following(const Managed *managed, uint64_t epoch)
{
    return managed->table == NULL || managed->followed_epoch < epoch ||
           (managed->following != STATUS_OK &&
            clock_steady() - managed->followed_at > RETRY_PERIOD);
}

Status managed_get_ready(Managed *managed, uint64_t epoch, Error *error)
{
    if (managed->listed.state != TABLE_READY) {
        return MISUSE(error, "pail is %s it", definition_state_name(managed->listed.state));
    }
    while (managed->is_following && needs_following(managed, epoch)) {
        signal_await(&managed->followed, MILLIS_FOREVER); /* the store's calls have deadlines */
    }
    if (needs_following(managed, epoch)) {
        managed->is_following = true;
        Status status = follow(managed, epoch, error);

        managed->is_following = false;
        signal_wake(&managed->followed);
        TRY(status);
    }
    if (managed->table->is_outdated) {
        return CONFLICT(error, "the table has been altered");
    }
    if (managed->following == STATUS_MISUSE) {
        *error = managed->obstacle;
        return STATUS_MISUSE;
    }
    return STATUS_OK;
}

static bool needs_proof(const Managed *managed, uint64_t epoch)
{
    bool was_denied = error_is_denial(&managed->denial);

    return managed->proved_epoch < epoch ||
           (!managed->has_rights &&
            (!was_denied || clock_steady() - managed->proved_at > RETRY_PERIOD));
}

/* Any other failure is left for the statement to meet. */
const char *managed_find_denial(Managed *managed, uint64_t epoch)
{
    while (managed->is_proving && needs_proof(managed, epoch)) {
        signal_await(&managed->proved, MILLIS_FOREVER); /* the store's calls have deadlines */
    }
    if (needs_proof(managed, epoch)) {
        Error error;

        managed->is_proving = true;
        managed->has_rights =
            catalog_check_use(managed->node->store, &managed->table->definition, &error) == STATUS_OK ||
            !error_is_denial(&error);
        managed->denial = managed->has_rights ? (Error){0} : error;
        managed->proved_epoch = epoch;
        managed->proved_at = clock_steady();
        managed->is_proving = false;
        signal_wake(&managed->proved);
    }
    return managed->has_rights ? NULL : managed->denial.message;
}

Status managed_ask_if_rehearsing(Managed *managed, bool *is_rehearsing, Error *error)
{
    int64_t version = managed->node->state.version;
    Table *table = managed->table;

    *is_rehearsing = table != NULL && managed->is_rehearsing;
    if (table != NULL && managed->rehearsal_version != version) {
        TRY(table_catch_up(table, error));
        TRY(rehearsal_lasts(table->store, &table->definition, is_rehearsing, error));
        managed->is_rehearsing = *is_rehearsing;
        managed->rehearsal_version = version;
    }
    return STATUS_OK;
}

void managed_object(Managed *managed, Objection objection)
{
    uint64_t hash = XXH3_64bits_withSeed(objection.statement, strlen(objection.statement),
                                         XXH3_64bits(objection.cause, strlen(objection.cause)));
    uint64_t *slot = &managed->objections[hash % REMEMBERED_OBJECTIONS];
    Error unused;

    /* After a failure the statement's next run tries again. */
    if (*slot != hash) {
        *slot = hash;
        if (rehearsal_record(managed->node->store, managed->listed.id, objection, &unused) !=
            STATUS_OK) {
            *slot = 0;
        }
    }
}
