/* Listing, creating, adopting, changing and dropping tables. */
#include "bulk/column_names.h"
#include "catalog/catalog.h"
#include "catalog/settings.h"
#include "control/barrier.h"
#include "cql/parser/ddl.h"
#include "http/access.h"
#include "http/handlers/handlers.h"
#include "http/json.h"
#include "move/run/start.h"
#include "store/cassandra/cassandra.h"
#include "table/router.h"
#include "table/user_input.h"

static json_t *json_of_columns(const Schema *schema, Arena *arena)
{
    json_t *columns = json_array();

    for (size_t position = 0; position < schema->column_count; position++) {
        const Column *column = schema_column_at_position(schema, position);
        Buffer type = {0};

        type_render(column->type, &type);
        json_array_append_new(
            columns, JSON_OBJECT({"name", json_of_text(column->name)},
                                 {"type", json_of_text(buffer_finish_string(&type, arena))}));
    }
    return columns;
}

static Status describe(Table *table, Arena *arena, json_t **described, Error *error)
{
    const Schema *schema = table->schema;
    Width width;

    TRY(route_default_width(table, &width, error));

    json_t *tenant_columns = json_array();

    for (size_t i = 0; i < schema->partition_count; i++) {
        json_array_append_new(tenant_columns, json_of_text(schema->columns[i].name));
    }
    *described =
        JSON_OBJECT({"name", json_of_text(table->name)}, {"tenant_columns", tenant_columns},
                    {"time_column", json_of_text(schema_row_columns(schema)->name)},
                    {"columns", json_of_columns(schema, arena)},
                    {"reference", json_of_text(table->definition.reference)},
                    {"width", json_of_text(width_name(width).text)},
                    {"target", json_of_size(table->definition.target)},
                    {"adopted", json_boolean(table->definition.adopted)});
    return STATUS_OK;
}

Status tables_show(Call *call, Error *error)
{
    TRY(process_read_state(&call->worker->process, error));
    return describe(call->table, &call->arena, &call->document, error);
}

static Status add_table(Call *call, const char *name, json_t *list, Error *error)
{
    TableCache *table_cache = &call->worker->table_cache;
    json_t *described = NULL;
    Table *table;

    TRY(table_cache_take(table_cache, name, &table, error));

    Status status = describe(table, &call->arena, &described, error);

    table_cache_release(table);
    TRY(status);
    json_array_append_new(list, described);
    return STATUS_OK;
}

Status tables_list(Call *call, Error *error)
{
    json_t *list = call_add_list(call, "tables");
    TableCacheList tables;

    TRY(process_read_state(&call->worker->process, error));
    TRY(table_cache_list(&call->worker->table_cache, &call->arena, &tables, error));
    for (size_t i = 0; i < tables.count; i++) {
        if (access_allows_table(&call->bearer, tables.items[i].name)) {
            TRY(add_table(call, tables.items[i].name, list, error));
        }
    }
    return STATUS_OK;
}

static Status apply_time_settings(const Parameters *parameters, IntegerTime *time, Error *error)
{
    static const char *const unit_names[] = {"s", "ms", "us", "ns", NULL};
    static const int64_t unit_nanos[] = {NANOS_PER_SECOND, NANOS_PER_MILLI, 1000, 1, 0};
    size_t unit = COUNT_OF(unit_nanos) - 1;
    uint64_t shift = 0;
    uint64_t divisor = 0;

    TRY(parameter_choice(parameters, "time_unit", unit_names, &unit, error));
    TRY(parameter_count(parameters, "time_shift", 0, MAX_TIME_SHIFT, &shift, error));
    TRY(parameter_count(parameters, "time_divisor", 1, INT64_MAX, &divisor, error));
    *time = (IntegerTime){unit_nanos[unit], 0, (int)shift, (int64_t)divisor};
    return parameter_instant(parameters, "time_epoch", &time->epoch, error);
}

static Status apply_settings(const Parameters *parameters, Definition *definition, Error *error)
{
    const char *width = parameter_text(parameters, "width");
    const char *reference = parameter_text(parameters, "ref_column");

    if (width != NULL) {
        TRY(status_as_misuse(width_parse(width, &definition->width, error)));
    }
    if (reference != NULL) {
        definition->reference = name_as_declared(&definition->schema, reference);
    }
    TRY(parameter_count(parameters, "target_bytes", 1, INT64_MAX, &definition->target.bytes,
                        error));
    TRY(parameter_count(parameters, "target_rows", 1, INT64_MAX, &definition->target.rows, error));
    return status_as_misuse(definition_check(definition, error));
}

static Status read_origin(Call *call, const char *typed, Schema *schema, Error *error)
{
    Store *store = call->worker->store;
    bool exists;

    TRY(typed_table_name(typed, &call->arena, &schema->keyspace, &schema->name, error));
    if (!store->has_origins || schema->keyspace == NULL) {
        return MISUSE(error, "adopt takes a table of a cluster, as KEYSPACE.TABLE");
    }
    TRY(store_has(store, schema, &exists, error));
    if (!exists) {
        return REFUSE(call, NOT_FOUND, error, "the cluster has no such table");
    }
    return cassandra_describe(store, schema->keyspace, schema->name, &call->arena, schema, error);
}

static Status read_schema(Call *call, Ddl *ddl, Error *error)
{
    Store *store = call->worker->store;
    const char *text = parameter_text(&call->parameters, "cql");
    const char *origin = parameter_text(&call->parameters, "adopt");
    TypeScope scope = {&call->arena, .lookup = store->look_up_type, .lookup_context = store};

    if ((text == NULL) == (origin == NULL)) {
        return MISUSE(error, "give either cql or adopt");
    }
    if (origin != NULL) {
        return read_origin(call, origin, &ddl->schema, error);
    }
    TRY_IN(status_as_misuse(ddl_parse(bytes_of_string(text), scope, ddl, error)), error, "cql");
    return STATUS_OK;
}

Status tables_create(Call *call, Error *error)
{
    Store *store = call->worker->store;
    const char *silent = NULL;
    Ddl ddl = {0};

    TRY(read_schema(call, &ddl, error));

    Definition definition = definition_of_schema(ddl.schema);

    definition.adopted = parameter_text(&call->parameters, "adopt") != NULL;
    TRY(apply_time_settings(&call->parameters, &definition.time, error));
    TRY(apply_settings(&call->parameters, &definition, error));
    TRY(as_conflict(catalog_prepare(store, ddl.schema.keyspace, ddl.keyspace_options, error),
                    error));
    if (definition.adopted) {
        TRY(barrier_name_silent_proxies(store, &call->arena, &silent, error));
    }
    TRY(call_acknowledge(call, silent, error));
    TRY(as_conflict(catalog_create(store, &definition, error), error));

    TRY(call_open_table(call, definition_name(&ddl.schema, &call->arena), error));
    call->status = HTTP_STATUS_CREATED;
    return tables_show(call, error);
}

Status tables_change(Call *call, Error *error)
{
    const Parameters *parameters = &call->parameters;
    Table *table = call->table;

    TRY(table_refresh(table, error));

    Definition wanted = table->definition;

    TRY(apply_settings(parameters, &wanted, error));
    if (parameter_text(parameters, "ref_column") != NULL) {
        TRY(as_conflict(settings_add_reference(table, wanted.reference, error), error));
    }
    if (parameter_text(parameters, "target_rows") || parameter_text(parameters, "target_bytes")) {
        TRY(settings_change_target(table, wanted.target, error));
    }
    if (parameter_text(parameters, "width") != NULL) {
        TRY(changes_default_width(call, wanted.width, error));
    }
    return tables_show(call, error);
}

bool tables_is_unfinished(Call *call)
{
    Definition definition;
    Error unused;

    return definition_read(call->worker->store, parameter_text(&call->parameters, "table"),
                           &call->arena, &definition, &unused) == STATUS_OK &&
           definition.record_version != 0;
}

Status tables_drop(Call *call, Error *error)
{
    const char *name =
        call->table != NULL ? call->table->name : parameter_text(&call->parameters, "table");
    bool keeps = false;
    bool drops = false;

    TRY(parameter_flag(&call->parameters, "keep_origin", &keeps, error));
    TRY(parameter_flag(&call->parameters, "drop_origin", &drops, error));
    if (keeps && drops) {
        return MISUSE(error, "give keep_origin or drop_origin, not both");
    }

    OriginChoice fate = drops ? ORIGIN_DROPPED : ORIGIN_UNSPECIFIED;

    fate = keeps ? ORIGIN_KEPT : fate;
    TRY(as_conflict(catalog_check_drop(call->worker->store, name, fate, &drops, error), error));
    TRY(catalog_drop(&call->worker->process, name, fate, error));

    /* If this fails, the next worker clears the moves away. */
    status_ignore(start_forget_dropped(call->worker->store, &call->arena, error));
    call_set(call, "dropped", json_of_text(name));
    return STATUS_OK;
}
