#include "cli/table_options.h"

#include "cli/option_values.h"
#include "cli/selection.h"
#include "cli/terminal.h"

#include <inttypes.h>

enum { MOST_REPLICAS = 100 };

Status table_options_read(Session *session, TableSettings *settings, Error *error)
{
    const Arguments *arguments = &session->arguments;
    const char *width = session_option(session, OPTION_WIDTH);
    size_t unit = TIME_UNIT_COUNT;
    uint64_t shift = 0;
    uint64_t divisor = 0;

    *settings = (TableSettings){session_option(session, OPTION_REF_COLUMN),
                                .has_time_epoch = session_has(session, OPTION_TIME_EPOCH),
                                .has_time_shift = session_has(session, OPTION_TIME_SHIFT)};
    TRY(width == NULL ? STATUS_OK : width_parse(width, &settings->width, error));
    TRY(option_size(arguments, OPTION_TARGET_BYTES, &settings->target.bytes, error));
    TRY(option_count(arguments, OPTION_TARGET_ROWS, 1, INT64_MAX, &settings->target.rows, error));
    TRY(option_choice(arguments, OPTION_TIME_UNIT, time_unit_names, &unit, error));
    TRY(option_count(arguments, OPTION_TIME_SHIFT, 0, MAX_TIME_SHIFT, &shift, error));
    TRY(option_count(arguments, OPTION_TIME_DIVISOR, 1, INT64_MAX, &divisor, error));
    settings->time = (IntegerTime){time_unit_nanos[unit], 0, (int)shift, (int64_t)divisor};
    return selection_instant(session, OPTION_TIME_EPOCH, &settings->time.epoch, error);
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
    TableSettings settings;

    TRY(mapping_start_schema(&named, table_options_names(session, OPTION_TENANT_COLUMN),
                             session_option(session, OPTION_TIME_COLUMN),
                             session_option(session, OPTION_ID_COLUMN), &session->arena, error));
    TRY(table_options_read(session, &settings, error));
    *definition = definition_of_schema(named);
    table_settings_apply(&settings, definition);
    return STATUS_OK;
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
        .clear_empty = session_has(session, OPTION_CLEAR_EMPTY),
        .rejects_path = session_option(session, OPTION_REJECTS),
        .tell = terminal_tell,
        .listen = terminal_show_progress,
    };
    return selection_time_syntax(session, &settings->times, error);
}
