#include "autopilot/advice/large_tenants.h"

#include "autopilot/stats/watchlist.h"
#include "cql/text/value_parse.h"
#include "store/cassandra/cassandra.h"
#include "table/registry.h"

enum { MOST_LARGE_TENANTS = 200 };

bool large_tenants_have(const LargeTenants *large, Bytes key)
{
    for (size_t i = 0; i < large->count; i++) {
        if (bytes_equal(large->keys[i], key)) {
            return true;
        }
    }
    return false;
}

static void add_large_tenant(LargeTenants *large, Bytes key, Arena *arena)
{
    if (large->count < MOST_LARGE_TENANTS && !large_tenants_have(large, key)) {
        ARENA_PUSH(arena, large->keys, large->count, key);
    }
}

/* The database joins the columns of a key with colons, and writes \: for one inside a value. */
static Bytes take_column(Reader *key, bool is_only, const Type *type, Arena *arena)
{
    Buffer text = {0};

    buffer_add_string(&text, type->kind == TYPE_BLOB ? "0x" : "");
    while (key->rest.size > 0 && (is_only || !reader_accept(key, ':'))) {
        if (!is_only && bytes_start_with(key->rest, bytes_of_string("\\:"))) {
            reader_take(key, 1);
        }
        buffer_add(&text, reader_take(key, 1));
    }
    return buffer_finish(&text, arena);
}

/* A key that cannot be parsed is skipped: the database's list is only a hint. */
static void add_named(const Table *table, const Schema *relation, Bytes text, Arena *arena,
                      LargeTenants *large)
{
    Cell *tenant = ARENA_ARRAY(arena, Cell, table->schema->partition_count);
    ValueParser parser = {.arena = arena};
    Reader key = reader_of(text);
    bool is_whole = true;
    Error unused;

    for (size_t i = 0; is_whole && i < table->schema->partition_count; i++) {
        const Type *type = relation->columns[i].type;
        Bytes value = take_column(&key, relation->partition_count == 1, type, arena);

        is_whole = value_parse(&parser, type, value, &tenant[i], &unused) == STATUS_OK &&
                   tenant[i].size > 0;
    }
    value_parser_destroy(&parser);
    if (is_whole) {
        add_large_tenant(large, registry_key(table, tenant, arena), arena);
    }
}

static uint64_t ask_database(Table *table, const Schema *relation, Arena *arena,
                             LargeTenants *large)
{
    if (!table->store->has_token_ring) {
        return 0;
    }

    LargePartitions partitions = cassandra_large_partitions(table->store, relation, arena);

    for (size_t i = 0; i < partitions.count; i++) {
        add_named(table, relation, partitions.keys[i], arena, large);
    }
    return partitions.largest_bytes;
}

Status large_tenants_find(Table *table, Arena *arena, LargeTenants *large, Error *error)
{
    Watchlist watched = {0};

    *large = (LargeTenants){0};
    if (table->definition.adopted) {
        uint64_t largest = ask_database(table, table->schema, arena, large);

        large->largest_bytes = table->is_unmanaged ? largest : 0;
    }
    if (table->is_unmanaged) {
        return STATUS_OK;
    }
    ask_database(table, &table->backing.data, arena, large);
    TRY(watchlist_read(table, arena, &watched, error));
    for (size_t i = 0; i < watched.count; i++) {
        add_large_tenant(large, watched.items[i].key, arena);
    }
    return STATUS_OK;
}
