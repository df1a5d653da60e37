#include "query/evaluator.h"

#include "cql/text/value_parse.h"
#include "query/constant.h"
#include "runtime/utf8.h"
#include "store/cassandra/cassandra.h"

Status evaluate_refuse_type(Bytes text, const Type *type, Error *error)
{
    return MISUSE(error, "%s is not a value of type %s", utf8_excerpt(text).text,
                  type_kind_name(type->kind));
}

Status evaluate_in_database(const Evaluator *evaluator, Phrase phrase, const Type *type, Cell *cell,
                            Error *error)
{
    Store *store = evaluator->store;
    Clause clause = {phrase.text, NULL, phrase.marker_count};

    if (type_has_members(type) || !store->evaluates_cql) {
        return MISUSE(error, "pail cannot work out %s as a %s: give the value itself",
                      utf8_excerpt(phrase.text).text, type_kind_name(type->kind));
    }
    clause.values = phrase.marker_count > 0 ? evaluator->values + phrase.first_marker : NULL;
    return cassandra_evaluate(store, clause, type, evaluator->arena, cell, error);
}

Status evaluate_string(const Evaluator *evaluator, Bytes content, const Type *type, Cell *cell,
                       Error *error)
{
    Buffer quoted = {0};

    if (constant_parse(type, true, content, evaluator->arena, cell)) {
        return STATUS_OK;
    }
    if (!evaluator->store->evaluates_cql) {
        return constant_parse_leniently(type, content, evaluator->arena, cell, error);
    }
    buffer_add_quoted(&quoted, content, '\'');
    return evaluate_in_database(evaluator, (Phrase){buffer_finish(&quoted, evaluator->arena)}, type,
                                cell, error);
}

Status evaluate_join(const Evaluator *evaluator, const Type *type, Cell *members, size_t count,
                     Cell *cell, Error *error)
{
    ValueParser parser = {.arena = evaluator->arena};
    bool allows_null = type->kind == TYPE_TUPLE || type->kind == TYPE_USER;

    for (size_t i = 0; i < count; i++) {
        if (cell_is_unset(members[i]) || (members[i].data == NULL && !allows_null)) {
            return MISUSE(error, "a %s cannot hold a value that is null or unset",
                          type_kind_name(type->kind));
        }
    }

    Status status = value_from_members(&parser, type, members, count, cell, error);

    value_parser_destroy(&parser);
    return status_as_misuse(status);
}
