#include "move/plan/migration.h"

#include "move/plan/forecast.h"
#include "move/plan/rehearsal.h"
#include "runtime/show.h"
#include "table/registry.h"
#include "table/tenants.h"

typedef struct Search {
    Table *table;
    Arena *arena;
    Tenants *found;
    Span span;
} Search;

static void add_tenant(const Search *search, const Cell *tenant)
{
    const Cell *copy = cells_copy(search->arena, tenant, search->table->schema->partition_count);

    ARENA_PUSH(search->arena, search->found->items, search->found->count, copy);
}

static Status add_if_wide(void *context, const Cell *tenant, Error *error)
{
    const Search *search = context;
    bool is_wide;

    TRY(forecast_is_wide(search->table, tenant, &is_wide, error));
    if (is_wide) {
        add_tenant(search, tenant);
    }
    return STATUS_OK;
}

Status migration_find_wide(Table *table, Arena *arena, Tenants *tenants, Error *error)
{
    return tenants_each(table, ALL_TENANTS, add_if_wide, &(Search){table, arena, tenants}, error);
}

static Status add_if_left_behind(void *context, const Cell *tenant, Bytes key, Arena *arena,
                                 Error *error)
{
    const Search *search = context;
    Registration own;

    TRY(registry_read(search->table, key, arena, &own, error));
    if (layout_find(layout_at_location(own.overrides, LOCATION_ORIGIN, arena), search->span,
                    false)) {
        add_tenant(search, tenant);
    }
    return STATUS_OK;
}

Status migration_find_left_behind(Table *table, Span span, Arena *arena, Tenants *tenants,
                                  Error *error)
{
    return tenants_each_registered(table, add_if_left_behind,
                                   &(Search){table, arena, tenants, span}, error);
}

Status migration_objections(Store *store, const Definition *definition, Arena *arena,
                            const char **lines, Error *error)
{
    Buffer text = {0};
    Objection *objections;
    size_t count;

    TRY(rehearsal_list(store, definition, arena, &objections, &count, error));
    for (size_t i = 0; i < count; i++) {
        buffer_printf(&text, "  an application sends: %s\n    but %s\n",
                      show_printable(bytes_of_string(objections[i].statement), arena),
                      show_printable(bytes_of_string(objections[i].cause), arena));
    }
    *lines = count == 0 ? NULL : buffer_finish_string(&text, arena);
    return STATUS_OK;
}

static const char *describe_table_info(const TableInfo *info, Arena *arena)
{
    Buffer text = {0};

    for (size_t i = 0; i < info->dependent_count; i++) {
        buffer_printf(&text, "  %s will see the reclaim as deletes, and no write after it\n",
                      show_printable(bytes_of_string(info->dependents[i]), arena));
    }
    for (size_t i = 0; i < info->client_count; i++) {
        buffer_printf(&text,
                      "  %s is connected directly: if it uses this table, pail will not see its "
                      "writes\n",
                      show_printable(bytes_of_string(info->clients[i]), arena));
    }
    if (info->clients_unknown != NULL) {
        buffer_printf(&text, "  the clients that are connected directly could not be listed: %s\n",
                      show_printable(bytes_of_string(info->clients_unknown), arena));
    }
    return text.size == 0 ? NULL : buffer_finish_string(&text, arena);
}

Status migration_hazards(Table *table, Arena *arena, TableInfo *info, const char **lines,
                         Error *error)
{
    if (!table->definition.adopted) {
        return FAIL(error,
                    "pail made %s, so no row is in an origin: pail width and pail split change "
                    "its buckets",
                    table->name);
    }
    TRY(cassandra_table_info(table->store, table->schema, arena, info, error));
    TRY(migration_objections(table->store, &table->definition, arena, lines, error));

    const char *around = describe_table_info(info, arena);
    if (around != NULL) {
        *lines = arena_printf(arena, "%s%s", *lines != NULL ? *lines : "", around);
    }
    return STATUS_OK;
}
