#include "query/evaluate.h"

#include "cql/protocol/reply.h"
#include "cql/types/members.h"
#include "cql/types/sort_key.h"
#include "cql/types/uuid.h"
#include "query/arithmetic.h"
#include "query/constant.h"
#include "query/json_value.h"
#include "rows/read/cursor.h"
#include "runtime/clock.h"
#include "runtime/utf8.h"

static Status evaluate_constant(const Evaluator *evaluator, const Term *term, const Type *type,
                                Cell *cell, Error *error)
{
    Bytes text = term->phrase.text;
    bool is_name = term->kind == TERM_WORD && type->kind != TYPE_DURATION &&
                   !bytes_are_word(text, "nan") && !bytes_are_word(text, "infinity") &&
                   !bytes_are_word(text, "true") && !bytes_are_word(text, "false");

    *cell = CELL_NULL;
    if (bytes_are_word(text, "null") || constant_parse(type, false, text, evaluator->arena, cell)) {
        return STATUS_OK;
    }
    if (is_name) {
        error_set(error, "expected a value, not the name %s", utf8_excerpt(text).text);
        return error_give_code(error, SERVER_SYNTAX);
    }
    return evaluate_in_database(evaluator, term->phrase, type, cell, error);
}

static Status call_from_json(const Evaluator *evaluator, const Term *argument, const Type *type,
                             Cell *cell, Error *error)
{
    Literal json;

    TRY(evaluate_term(evaluator, argument, type_native(TYPE_TEXT), cell, error));
    if (!cell_has_value(*cell)) {
        return cell_is_unset(*cell) ? MISUSE(error, "fromJson takes no unset value") : STATUS_OK;
    }
    TRY(status_as_misuse(literal_parse(*cell, LITERAL_JSON, evaluator->arena, &json, error)));
    return json_value_read(evaluator, &json, type, cell, error);
}

static bool is_call(const Term *term, const char *function, size_t argument_count)
{
    return term->kind == TERM_CALL && term->item_count == argument_count &&
           function_is(term->function, function);
}

static bool is_now(const Term *term)
{
    return is_call(term, "now", 0) || is_call(term, "currenttimeuuid", 0);
}

/* The functions that applications call all the time cost no request. */
static Status evaluate_call(const Evaluator *evaluator, const Term *term, const Type *type,
                            Cell *cell, Error *error)
{
    bool takes_uuid = type->kind == TYPE_TIMEUUID || type->kind == TYPE_UUID;
    bool is_upper = is_call(term, "maxtimeuuid", 1);

    if (is_call(term, "fromjson", 1)) {
        return call_from_json(evaluator, &term->items[0], type, cell, error);
    }
    if (takes_uuid && is_now(term)) {
        *cell = uuid_now(evaluator->arena);
        return STATUS_OK;
    }
    if (type->kind == TYPE_UUID && is_call(term, "uuid", 0)) {
        *cell = uuid_random(evaluator->arena);
        return STATUS_OK;
    }
    if (type->kind == TYPE_TIMESTAMP &&
        (is_call(term, "currenttimestamp", 0) ||
         (is_call(term, "totimestamp", 1) && is_now(term->items)))) {
        *cell = cell_of_bigint(evaluator->arena, clock_wall_millis());
        return STATUS_OK;
    }
    if (takes_uuid && (is_upper || is_call(term, "mintimeuuid", 1))) {
        Cell time;

        TRY(evaluate_term(evaluator, &term->items[0], type_native(TYPE_TIMESTAMP), &time, error));
        if (time.size == sizeof(int64_t) &&
            uuid_bound(cell_integer(time), is_upper, evaluator->arena, cell)) {
            return STATUS_OK;
        }
    }
    return evaluate_in_database(evaluator, term->phrase, type, cell, error);
}

static Status evaluate_member(const Evaluator *evaluator, const Term *term, const Type *type,
                              Cell *cell, Error *error)
{
    Type frozen = *type;

    frozen.frozen = true;
    return evaluate_term(evaluator, term, &frozen, cell, error);
}

static Status evaluate_fields(const Evaluator *evaluator, const Term *term, const Type *type,
                              Cell *cell, Error *error)
{
    Cell *fields = ARENA_ARRAY(evaluator->arena, Cell, type->member_count);

    for (size_t i = 0; i < term->item_count; i += 2) {
        const Term *item = &term->items[i];
        Lexer lexer = lexer_of(item->phrase.text);
        const char *name;
        size_t index;

        TRY(status_as_misuse(lexer_name(&lexer, evaluator->arena, &name, error)));
        if (!type_find_field(type, bytes_of_string(name), &index)) {
            return MISUSE(error, "%s has no field %s", type->name, name);
        }
        TRY(evaluate_member(evaluator, item + 1, type->members[index].type, &fields[index], error));
    }
    return evaluate_join(evaluator, type, fields, type->member_count, cell, error);
}

static bool has_form_of(const Term *term, const Type *type)
{
    uint8_t bracket = term->phrase.text.data[0];

    switch (type->kind) {
    case TYPE_LIST:
        return bracket == '[';
    case TYPE_VECTOR:
        return bracket == '[' && term->item_count == type->dimension;
    case TYPE_TUPLE:
        return bracket == '(' && term->item_count <= type->member_count;
    case TYPE_SET:
        return bracket == '{' && term->kind == TERM_SEQUENCE;
    case TYPE_MAP:
        return bracket == '{' && (term->kind == TERM_PAIRS || term->item_count == 0);
    default:
        return type->kind == TYPE_USER && term->kind == TERM_PAIRS;
    }
}

static Status evaluate_container(const Evaluator *evaluator, const Term *term, const Type *type,
                                 Cell *cell, Error *error)
{
    if (type->kind != TYPE_TUPLE && term->phrase.text.data[0] == '(' && term->item_count == 1) {
        return evaluate_term(evaluator, &term->items[0], type, cell, error);
    }
    if (!has_form_of(term, type)) {
        return evaluate_refuse_type(term->phrase.text, type, error);
    }
    if (type->kind == TYPE_USER) {
        return evaluate_fields(evaluator, term, type, cell, error);
    }

    Cell *members = ARENA_ARRAY(evaluator->arena, Cell, term->item_count);

    for (size_t i = 0; i < term->item_count; i++) {
        TRY(evaluate_member(evaluator, &term->items[i], type->members[i % type->member_count].type,
                            &members[i], error));
    }
    return evaluate_join(evaluator, type, members, term->item_count, cell, error);
}

Status evaluate_term(const Evaluator *evaluator, const Term *term, const Type *type, Cell *cell,
                     Error *error)
{
    switch (term->kind) {
    case TERM_MARKER:
        *cell = evaluator->values[term->phrase.first_marker];
        return STATUS_OK;
    case TERM_STRING:
        return evaluate_string(evaluator, token_string(term->phrase.text, evaluator->arena), type,
                               cell, error);
    case TERM_NUMBER:
    case TERM_WORD:
        return evaluate_constant(evaluator, term, type, cell, error);
    case TERM_CALL:
        return evaluate_call(evaluator, term, type, cell, error);
    case TERM_SEQUENCE:
    case TERM_PAIRS:
        return evaluate_container(evaluator, term, type, cell, error);
    default:
        type = arithmetic_type(term, type);
        return evaluate_in_database(evaluator,
                                    arithmetic_with_types(term->phrase, type, evaluator->arena),
                                    type, cell, error);
    }
}

static bool split(const Type *type, Cell value, Arena *arena, Cell **cells, size_t *count)
{
    Members members = members_of(type, value);

    *cells = NULL;
    *count = 0;
    while (members_next(&members)) {
        ARENA_PUSH(arena, *cells, *count, members.cell);
    }
    return members_were_whole(&members);
}

Status evaluate_list(const Evaluator *evaluator, const Term *term, const Type *type, Cell **cells,
                     size_t *count, Error *error)
{
    if (term->kind == TERM_MARKER) {
        Type list = {TYPE_LIST, .members = &(TypeMember){type}, .member_count = 1};
        Cell value = evaluator->values[term->phrase.first_marker];

        return split(&list, value, evaluator->arena, cells, count)
                   ? STATUS_OK
                   : MISUSE(error, "the list that follows IN is null, unset or malformed");
    }
    if (term->kind != TERM_SEQUENCE || term->phrase.text.data[0] != '(') {
        error_set(error, "IN takes values in round brackets");
        return error_give_code(error, SERVER_SYNTAX);
    }
    *count = term->item_count;
    *cells = ARENA_ARRAY(evaluator->arena, Cell, *count);
    for (size_t i = 0; i < *count; i++) {
        TRY(evaluate_term(evaluator, &term->items[i], type, &(*cells)[i], error));
    }
    return STATUS_OK;
}

/* Gives an unset cell for a term that is NULL. */
static Status evaluate_setting(const Evaluator *evaluator, const Term *term, TypeKind kind,
                               const char *name, Cell *cell, Error *error)
{
    *cell = CELL_UNSET;
    if (term != NULL) {
        TRY(evaluate_term(evaluator, term, type_native(kind), cell, error));
    }
    if (cell_has_value(*cell) && cell->size != type_fixed_size(type_native(kind))) {
        return MISUSE(error, "the %s is malformed", name);
    }
    return STATUS_OK;
}

Status evaluate_limit(const Evaluator *evaluator, const Term *term, uint64_t *limit, Error *error)
{
    Cell cell;

    TRY(evaluate_setting(evaluator, term, TYPE_INT, "limit", &cell, error));
    *limit = cell_is_unset(cell) ? NO_LIMIT : (uint64_t)cell_integer(cell);
    if (!cell_is_unset(cell) && cell_integer(cell) <= 0) {
        return MISUSE(error, "LIMIT must be strictly positive");
    }
    return STATUS_OK;
}

Status evaluate_timestamp(const Evaluator *evaluator, const Term *term, int64_t *timestamp,
                          Error *error)
{
    Cell cell;

    TRY(evaluate_setting(evaluator, term, TYPE_BIGINT, "timestamp", &cell, error));
    if (cell.data == NULL) {
        return MISUSE(error, "Invalid null value of timestamp");
    }
    *timestamp = cell_is_unset(cell) ? *timestamp : cell_integer(cell);
    return STATUS_OK;
}

Status evaluate_ttl(const Evaluator *evaluator, const Term *term, int32_t *ttl, Error *error)
{
    Cell cell;

    TRY(evaluate_setting(evaluator, term, TYPE_INT, "TTL", &cell, error));
    if (cell_integer(cell) < 0 || cell_integer(cell) > LONGEST_TTL) {
        return MISUSE(error, "A TTL must be from 0 to %d seconds", LONGEST_TTL);
    }
    *ttl = cell_is_unset(cell) ? TTL_DEFAULT : (int32_t)cell_integer(cell);
    return STATUS_OK;
}

static bool is_well_formed(const Type *type, Cell cell)
{
    size_t fixed_size = type_fixed_size(type);
    ScopedBuffer key = {0};

    if (type_is_text(type)) {
        return utf8_is_valid(cell);
    }
    if (fixed_size != 0) {
        return cell.size == fixed_size || cell.size == 0;
    }

    return sort_key_add(type, cell, false, &key);
}

Status evaluate_as_key(const Evaluator *evaluator, const Column *column, Cell *cell, Error *error)
{
    const Type *type = column->type;
    Cell *members;
    size_t count;

    if (!cell_has_value(*cell)) {
        return MISUSE(error, "Invalid %s value for column %s",
                      cell_is_unset(*cell) ? "unset" : "null", column->name);
    }
    if (cell->size > UINT16_MAX || !is_well_formed(type, *cell)) {
        return MISUSE(error, "the value for column %s is malformed or too long", column->name);
    }

    /* A driver may send these in any order, and the database sorts them. */
    if ((type->kind == TYPE_SET || type->kind == TYPE_MAP) &&
        split(type, *cell, evaluator->arena, &members, &count)) {
        return evaluate_join(evaluator, type, members, count, cell, error);
    }
    return STATUS_OK;
}
