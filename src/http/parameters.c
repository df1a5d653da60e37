#include "http/parameters.h"

#include "cql/text/literal.h"
#include "runtime/units.h"
#include "runtime/utf8.h"
#include "table/user_input.h"

#include <event2/http.h>
#include <inttypes.h>

enum { MOST_PARAMETERS = 100, LARGEST_OBJECT = 2 * MIB };

static Status check_text(Bytes text, Error *error)
{
    if (!utf8_is_valid(text) || memchr(text.data, 0, text.size) != NULL) {
        return MISUSE(error, "a name or a value is not UTF-8 text without zero bytes");
    }
    return STATUS_OK;
}

Status parameters_decode(Bytes text, bool is_query, Arena *arena, const char **decoded,
                         Error *error)
{
    size_t size;
    char *plain = memory_check(evhttp_uridecode(arena_string(arena, text), is_query, &size));

    *decoded = arena_string(arena, bytes_of(plain, size));
    free(plain);
    return check_text(bytes_of(*decoded, size), error);
}

static Status add(Parameters *parameters, Parameter parameter, Error *error)
{
    if (parameters->count == MOST_PARAMETERS) {
        return MISUSE(error, "a request may have %d parameters", MOST_PARAMETERS);
    }
    ARENA_PUSH(parameters->arena, parameters->items, parameters->count, parameter);
    return STATUS_OK;
}

Status parameters_add_query(Parameters *parameters, const char *query, Error *error)
{
    Arena *arena = parameters->arena;

    for (query += strspn(query, "&"); *query != '\0'; query += strspn(query, "&")) {
        Bytes pair = bytes_of(query, strcspn(query, "&"));
        Bytes name = bytes_of(query, strcspn(query, "&="));
        Parameter parameter = {0};

        TRY(parameters_decode(name, true, arena, &parameter.name, error));
        TRY(parameters_decode(bytes_after(pair, MIN_OF(name.size + 1, pair.size)), true, arena,
                              &parameter.value, error));
        TRY(add(parameters, parameter, error));
        query += pair.size;
    }
    return STATUS_OK;
}

static Status add_member(Parameters *parameters, Bytes name, const Literal *value, Error *error)
{
    Arena *arena = parameters->arena;
    bool is_array = value->kind == LITERAL_SEQUENCE;
    const Literal *items = is_array ? value->items : value;

    TRY(check_text(name, error));
    if (is_array && value->item_count == 0) {
        return MISUSE(error, "%s is empty: give it a value, or leave it out",
                      utf8_excerpt(name).text);
    }
    for (size_t i = 0; i < (is_array ? value->item_count : 1); i++) {
        if (items[i].kind != LITERAL_STRING && items[i].kind != LITERAL_WORD) {
            return MISUSE(error, "%s must be a string, a number or a boolean, or be left out",
                          utf8_excerpt(name).text);
        }
        TRY(check_text(items[i].text, error));
        TRY(add(parameters,
                (Parameter){arena_string(arena, name), arena_string(arena, items[i].text)}, error));
    }
    return STATUS_OK;
}

Status parameters_add_json(Parameters *parameters, Bytes body, Error *error)
{
    Literal object;

    if (bytes_trim(body).size == 0) {
        return STATUS_OK;
    }
    if (body.size > LARGEST_OBJECT) {
        return MISUSE(error, "this body may have %d MiB", LARGEST_OBJECT / MIB);
    }
    TRY_IN(status_as_misuse(literal_parse(body, LITERAL_JSON, parameters->arena, &object, error)),
           error, "the body");
    if (object.kind != LITERAL_PAIRS) {
        return MISUSE(error, "the body must be a JSON object");
    }
    for (size_t i = 0; i < object.item_count; i += 2) {
        TRY(add_member(parameters, object.items[i].text, &object.items[i + 1], error));
    }
    return STATUS_OK;
}

Status parameters_check(Parameters *parameters, const char *allowed, bool is_strict, Error *error)
{
    size_t given_count = parameters->count;

    parameters->count = 0;
    for (size_t i = 0; i < given_count; i++) {
        Parameter given = parameters->items[i];

        if (!words_include(allowed, given.name)) {
            return MISUSE(error, "there is no parameter '%s' here; this takes: %s",
                          utf8_excerpt(bytes_of_string(given.name)).text,
                          allowed[0] != '\0' ? allowed : "none");
        }
        if (strcmp(given.name, "tenant") != 0 && parameter_text(parameters, given.name) != NULL) {
            return MISUSE(error, "%s is given twice", given.name);
        }
        if (given.value[0] != '\0') {
            parameters->items[parameters->count++] = given;
        } else if (is_strict) {
            return MISUSE(error, "%s is empty: give it a value, or leave it out", given.name);
        }
    }
    return STATUS_OK;
}

const char *parameter_text(const Parameters *parameters, const char *name)
{
    for (size_t i = 0; i < parameters->count; i++) {
        if (strcmp(parameters->items[i].name, name) == 0) {
            return parameters->items[i].value;
        }
    }
    return NULL;
}

size_t parameter_texts(const Parameters *parameters, const char *name, const char ***texts)
{
    size_t count = 0;

    *texts = NULL;
    for (size_t i = 0; i < parameters->count; i++) {
        if (strcmp(parameters->items[i].name, name) == 0) {
            ARENA_PUSH(parameters->arena, *texts, count, parameters->items[i].value);
        }
    }
    return count;
}

Status parameter_choice(const Parameters *parameters, const char *name, const char *const *choices,
                        size_t *index, Error *error)
{
    const char *text = parameter_text(parameters, name);
    const char *all = choices[0];

    if (text == NULL) {
        return STATUS_OK;
    }
    for (size_t i = 0; choices[i] != NULL; i++) {
        if (strcasecmp(text, choices[i]) == 0) {
            *index = i;
            return STATUS_OK;
        }
        all = i == 0 ? all : arena_printf(parameters->arena, "%s, %s", all, choices[i]);
    }
    return MISUSE(error, "%s must be one of: %s", name, all);
}

Status parameter_flag(const Parameters *parameters, const char *name, bool *flag, Error *error)
{
    static const char *const choices[] = {"false", "true", "0", "1", NULL};
    size_t index = *flag;

    TRY(parameter_choice(parameters, name, choices, &index, error));
    *flag = index % 2 == 1;
    return STATUS_OK;
}

Status parameter_count(const Parameters *parameters, const char *name, uint64_t least,
                       uint64_t most, uint64_t *count, Error *error)
{
    const char *text = parameter_text(parameters, name);

    if (text != NULL && !units_parse_count(text, least, most, count)) {
        return MISUSE(error, "%s must be a whole number from %" PRIu64 " to %" PRIu64, name, least,
                      most);
    }
    return STATUS_OK;
}

Status parameter_duration(const Parameters *parameters, const char *name, Millis *span,
                          Error *error)
{
    const char *text = parameter_text(parameters, name);

    if (text != NULL && !units_parse_duration(text, span)) {
        return MISUSE(error, "%s must be a length of time, such as 90s or 24h", name);
    }
    return STATUS_OK;
}

Status parameter_moment(const Parameters *parameters, const char *name, const Moment **moment,
                        Error *error)
{
    const char *text = parameter_text(parameters, name);
    Moment *parsed = text == NULL ? NULL : ARENA_NEW(parameters->arena, Moment);

    *moment = parsed;
    if (text != NULL) {
        TRY_IN(typed_moment(text, &(TimeSyntax){0}, parameters->arena, parsed, error), error,
               "%s%s", name,
               strchr(text, ' ') != NULL ? " (in a query, a plus is written %2B)" : "");
    }
    return STATUS_OK;
}

Status parameter_instant(const Parameters *parameters, const char *name, Instant *instant,
                         Error *error)
{
    const Moment *moment;

    TRY(parameter_moment(parameters, name, &moment, error));
    if (moment != NULL) {
        *instant = instant_clamp(wide_divide_up(*moment, NANOS_PER_MILLI));
    }
    return STATUS_OK;
}
