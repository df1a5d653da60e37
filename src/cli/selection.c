#include "cli/selection.h"

#include "cql/time_format.h"
#include "cql/value_parse.h"
#include "runtime/log.h"
#include "table/bounds.h"
#include "table/typed.h"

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
    if (typed_moment(text, &syntax, &session->arena, parsed, error) != STATUS_OK) {
        return as_misuse(arena_printf(&session->arena, "--%s", option_specs[option].name), error);
    }
    return STATUS_OK;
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
    TimeSyntax syntax;

    *tenant = NULL;
    if (values.count == 0 && !required) {
        return STATUS_OK;
    }
    if (values.count != schema->partition_count) {
        return wrong_tenant_count(session, error);
    }
    TRY(selection_time_syntax(session, &syntax, error));
    return typed_tenant(schema, values.items, values.count, &syntax, &session->arena, tenant,
                        error);
}

Status selection_read(Session *session, bool needs_tenant, const char *reference, Read *read,
                      Error *error)
{
    Table *table = session->table;
    const Moment *from;
    const Moment *to;
    TimeSyntax syntax;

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
    TRY(selection_time_syntax(session, &syntax, error));
    return typed_reference(table, reference, &syntax, &session->arena, &read->reference, error);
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

json_t *selection_moment_as_json(Session *session, Option option)
{
    const Moment *moment;
    Error unused;

    status_ignore(selection_moment(session, option, &moment, &unused)); /* it was read before */
    return json_of_text(moment == NULL ? NULL : selection_show_moment(*moment, &session->arena));
}
