#include "cli/selection.h"

#include "cql/time_format.h"
#include "cql/value_parse.h"
#include "table/bounds.h"
#include "table/references.h"
#include "table/row_limits.h"

#include <fnmatch.h>

static Status as_misuse(const char *what, Error *error)
{
    error_add_context(error, "%s", what);
    return STATUS_MISUSE;
}

Status selection_time_syntax(const Session *session, TimeSyntax *syntax, Error *error)
{
    const char *zone = session_option(session, OPTION_TIMEZONE);

    *syntax = (TimeSyntax){.format = session_option(session, OPTION_TIME_FORMAT)};
    if (syntax->format != NULL) {
        TRY_IN(time_format_check(syntax->format, error), error, "--time-format");
    }
    return zone == NULL ? STATUS_OK : time_zone_select(zone, &syntax->zone, error);
}

static const char *complete_date(const char *text, Arena *arena)
{
    if (fnmatch("[0-9][0-9][0-9][0-9]", text, 0) == 0) {
        return arena_printf(arena, "%s-01-01", text);
    }
    if (fnmatch("[0-9][0-9][0-9][0-9]-[0-9][0-9]", text, 0) == 0) {
        return arena_printf(arena, "%s-01", text);
    }
    return text;
}

Status selection_moment(Session *session, Option option, const Moment **moment, Error *error)
{
    const char *text = session_option(session, option);
    Moment *parsed = ARENA_NEW(&session->arena, Moment);
    TimeSyntax syntax;

    *moment = text == NULL ? NULL : parsed;
    TRY(selection_time_syntax(session, &syntax, error));
    if (text == NULL) {
        return STATUS_OK;
    }
    if (strcasecmp(text, "now") == 0) {
        *parsed = (Moment)clock_wall_micros() * 1000;
        return STATUS_OK;
    }
    text = syntax.format == NULL ? complete_date(text, &session->arena) : text;
    if (moment_parse(bytes_of_string(text), &syntax, parsed, error) != STATUS_OK) {
        return as_misuse(arena_printf(&session->arena, "--%s", option_specs[option].name), error);
    }
    return STATUS_OK;
}

static Status parse_value(Session *session, const Column *column, const char *text, Cell *cell,
                          Error *error)
{
    ValueParser parser = {.arena = &session->arena};

    TRY(selection_time_syntax(session, &parser.times, error));
    Status status = value_parse(&parser, column->type, bytes_of_string(text), cell, error);

    value_parser_destroy(&parser);
    if (status == STATUS_OK && !cell_has_value(*cell)) {
        status = FAIL(error, "a value is needed");
    }
    return status == STATUS_OK ? STATUS_OK : as_misuse(column->name, error);
}

static Status wrong_tenant_count(Session *session, Error *error)
{
    const Schema *schema = session->table->schema;
    Buffer names = {0};

    for (size_t i = 0; i < schema->partition_count; i++) {
        buffer_printf(&names, " --tenant <%s>", schema->columns[i].name);
    }
    return MISUSE(error, "give%s", buffer_finish_string(&names, &session->arena));
}

Status selection_tenant(Session *session, bool required, const Cell **tenant, Error *error)
{
    const Schema *schema = session->table->schema;
    Words values = session->arguments.values[OPTION_TENANT];
    Cell *cells = ARENA_ARRAY(&session->arena, Cell, values.count);

    *tenant = values.count == 0 ? NULL : cells;
    if (values.count == 0 && !required) {
        return STATUS_OK;
    }
    if (values.count != schema->partition_count) {
        return wrong_tenant_count(session, error);
    }
    for (size_t i = 0; i < values.count; i++) {
        TRY(parse_value(session, &schema->columns[i], values.items[i], &cells[i], error));
    }
    return limits_check_tenant(schema, cells, error) == STATUS_OK ? STATUS_OK
                                                                  : as_misuse("--tenant", error);
}

Status selection_read(Session *session, bool needs_tenant, const char *reference, Read *read,
                      Error *error)
{
    Table *table = session->table;
    const Moment *from;
    const Moment *to;

    *read = (Read){0};
    TRY(selection_tenant(session, needs_tenant, &read->tenant, error));
    TRY(selection_moment(session, OPTION_FROM, &from, error));
    TRY(selection_moment(session, OPTION_TO, &to, error));
    if (from != NULL && to != NULL && *from > *to) {
        return MISUSE(error, "--from is later than --to");
    }
    read->range = bounds_of_moments(table, from, to, &session->arena);
    if (reference == NULL) {
        return STATUS_OK;
    }
    TRY(references_check_usable(table, error));
    return parse_value(session, schema_column(table->schema, table->definition.reference),
                       reference, &read->reference, error);
}

const char *selection_show_moment(Moment moment, Arena *arena)
{
    Int128 days = wide_divide_down(moment, NANOS_PER_DAY);
    Buffer text = {0};

    date_format((int64_t)days, &text);
    buffer_add_byte(&text, 'T');
    time_of_day_format((int64_t)(moment - days * NANOS_PER_DAY), &text);
    buffer_add_byte(&text, 'Z');
    return buffer_finish_string(&text, arena);
}
