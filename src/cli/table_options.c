#include "cli/table_options.h"

#include "bulk/column_names.h"
#include "cli/option_values.h"
#include "cli/selection.h"
#include "cli/terminal.h"
#include "store/cassandra/cassandra.h"
#include "table/router.h"

#include <inttypes.h>

enum { MOST_REPLICAS = 100 };

static Status apply_time_options(Session *session, IntegerTime *time, Error *error)
{
    static const char *const unit_names[] = {"s", "ms", "us", "ns", NULL};
    static const int64_t unit_nanos[] = {NANOS_PER_SECOND, NANOS_PER_MILLI, 1000, 1};
    const Arguments *arguments = &session->arguments;
    size_t unit = SIZE_MAX;
    uint64_t shift = (uint64_t)time->shift;
    uint64_t divisor = (uint64_t)time->divisor;

    TRY(option_choice(arguments, OPTION_TIME_UNIT, unit_names, &unit, error));
    TRY(option_count(arguments, OPTION_TIME_SHIFT, 0, MAX_TIME_SHIFT, &shift, error));
    TRY(option_count(arguments, OPTION_TIME_DIVISOR, 1, INT64_MAX, &divisor, error));
    TRY(selection_instant(session, OPTION_TIME_EPOCH, &time->epoch, error));

    time->unit_nanos = unit == SIZE_MAX ? time->unit_nanos : unit_nanos[unit];
    time->shift = (int)shift;
    time->divisor = (int64_t)divisor;
    return STATUS_OK;
}

Status table_options_apply(Session *session, Definition *definition, Error *error)
{
    const Arguments *arguments = &session->arguments;
    const char *width = session_option(session, OPTION_WIDTH);
    const char *reference = session_option(session, OPTION_REF_COLUMN);

    if (width != NULL) {
        TRY(width_parse(width, &definition->width, error));
    }
    if (reference != NULL) {
        definition->reference = name_as_declared(&definition->schema, reference);
    }
    TRY(option_size(arguments, OPTION_TARGET_BYTES, &definition->target.bytes, error));
    TRY(option_count(arguments, OPTION_TARGET_ROWS, 1, INT64_MAX, &definition->target.rows, error));
    return apply_time_options(session, &definition->time, error);
}

Status table_options_current(Session *session, Table *table, Definition *definition, Error *error)
{
    Route route;

    TRY(route_look_up(table, NULL, &session->arena, &route, error));
    *definition = table->definition;
    if (!definition->adopted) {
        definition->width = layout_segment_at(route.layout, INSTANT_LAST)->cut.width;
    }
    return STATUS_OK;
}

const char *table_options_time_difference(const Definition *left, const Definition *right)
{
    if (left->time.unit_nanos != right->time.unit_nanos) {
        return "--time-unit";
    }
    if (left->time.epoch != right->time.epoch) {
        return "--time-epoch";
    }
    if (left->time.shift != right->time.shift) {
        return "--time-shift";
    }
    return left->time.divisor != right->time.divisor ? "--time-divisor" : NULL;
}

const char *table_options_difference(const Definition *left, const Definition *right)
{
    if (strcmp(left->reference ? left->reference : "", right->reference ? right->reference : "") !=
        0) {
        return "--ref-column";
    }
    if (left->width != right->width) {
        return "--width";
    }
    if (left->target.bytes != right->target.bytes) {
        return "--target-bytes";
    }
    if (left->target.rows != right->target.rows) {
        return "--target-rows";
    }
    return table_options_time_difference(left, right);
}

Status table_options_keyspace(Session *session, const char **keyspace_options, Error *error)
{
    uint64_t replicas = 0;

    TRY(option_count(&session->arguments, OPTION_REPLICATION, 1, MOST_REPLICAS, &replicas, error));
    if (replicas > 0) {
        *keyspace_options = arena_printf(&session->arena,
                                         "replication = {'class': 'NetworkTopologyStrategy', "
                                         "'replication_factor': %" PRIu64 "}",
                                         replicas);
    }
    return STATUS_OK;
}

NameList table_options_names(const Session *session, Option option)
{
    Words words = session->arguments.values[option];

    return (NameList){words.items, words.count};
}

Status table_options_for_file(Session *session, Schema named, Definition *definition, Error *error)
{
    TRY(mapping_start_schema(&named, table_options_names(session, OPTION_TENANT_COLUMN),
                             session_option(session, OPTION_TIME_COLUMN),
                             session_option(session, OPTION_ID_COLUMN), &session->arena, error));
    *definition = definition_of_schema(named);
    return table_options_apply(session, definition, error);
}

Status table_options_input(Session *session, const char *path, ImportSettings *settings,
                           Error *error)
{
    size_t dialect = SIZE_MAX;

    TRY(option_choice(&session->arguments, OPTION_DIALECT, dialect_names, &dialect, error));
    *settings = (ImportSettings){
        .path = path,
        .encoding = session_option(session, OPTION_ENCODING),
        .dialect = dialect == SIZE_MAX ? DIALECT_UNSTATED : (Dialect)(DIALECT_PLAIN + dialect),
        .skipped_columns = table_options_names(session, OPTION_SKIP_COLUMN),
        .clear_empty = session_option(session, OPTION_CLEAR_EMPTY) != NULL,
        .rejects_path = session_option(session, OPTION_REJECTS),
        .tell = terminal_tell,
        .listen = terminal_show_progress,
    };
    return selection_time_syntax(session, &settings->times, error);
}

Status table_options_for_origin(Session *session, const TableName *name, Definition *definition,
                                Error *error)
{
    Store *store = session->store;
    Schema schema = {.keyspace = name->keyspace, .name = name->name};
    bool exists;

    if (name->keyspace == NULL) {
        return MISUSE(error, "name the table as KEYSPACE.TABLE, or give --keyspace");
    }
    TRY(store_has(store, &schema, &exists, error));
    if (!exists) {
        return FAIL(error, "the cluster has no table %s: pail create makes a new one",
                    name->full_name);
    }
    TRY(cassandra_describe(store, name->keyspace, name->name, &session->arena, &schema, error));
    *definition = definition_of_schema(schema);
    definition->adopted = true;
    TRY(table_options_apply(session, definition, error));
    return definition_check(definition, error);
}
