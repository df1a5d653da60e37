#include "query/constant.h"

#include "cql/text/value_parse.h"

/* In a pattern, `9` stands for any digit. */
static bool accept_pattern(Reader *reader, const char *pattern)
{
    Reader ahead = *reader;

    for (; *pattern != '\0'; pattern++) {
        uint8_t byte = (uint8_t)reader_integer(&ahead, 1);

        if (*pattern == '9' ? !byte_is_digit(byte) : byte != (uint8_t)*pattern) {
            return false;
        }
    }
    *reader = ahead;
    return true;
}

static bool accept_time_of_day(Reader *reader)
{
    return accept_pattern(reader, "99:99:99.999") || accept_pattern(reader, "99:99:99");
}

static bool accept_zone(Reader *reader)
{
    if (reader_accept(reader, '+') || reader_accept(reader, '-')) {
        return accept_pattern(reader, "9999") || accept_pattern(reader, "99:99");
    }
    return reader_accept(reader, 'Z');
}

static bool is_certain_string(TypeKind kind, Bytes text)
{
    Reader reader = reader_of(text);

    switch (kind) {
    case TYPE_ASCII:
    case TYPE_TEXT:
        return true;
    case TYPE_DATE:
        return accept_pattern(&reader, "9999-99-99") && reader_done(&reader);
    case TYPE_TIME:
        return accept_time_of_day(&reader) && reader_done(&reader);
    case TYPE_TIMESTAMP:
        return (accept_pattern(&reader, "9999-99-99 ") || accept_pattern(&reader, "9999-99-99T")) &&
               accept_time_of_day(&reader) && accept_zone(&reader) && reader_done(&reader);
    case TYPE_INET:
        return byte_is_digit(reader_peek(&reader)) && memchr(text.data, ':', text.size) == NULL;
    default:
        return false;
    }
}

static bool is_certain_word(const Type *type, Bytes text)
{
    enum { UUID_TEXT_SIZE = 36 };
    Reader reader = {text};

    reader_accept(&reader, '-');
    bool is_number = reader_take_while(&reader, byte_is_digit).size > 0;

    switch (type->kind) {
    case TYPE_BLOB:
        return bytes_start_with(text, bytes_of_string("0x"));
    case TYPE_BOOLEAN:
        return bytes_are_word(text, "true") || bytes_are_word(text, "false");
    case TYPE_UUID:
    case TYPE_TIMEUUID:
        return text.size == UUID_TEXT_SIZE;
    case TYPE_DECIMAL:
    case TYPE_DOUBLE:
    case TYPE_FLOAT:
        return is_number;
    default:
        return type_is_integer(type) && is_number && reader_done(&reader);
    }
}

Status constant_parse_leniently(const Type *type, Bytes text, Arena *arena, Cell *cell,
                                Error *error)
{
    ValueParser parser = {.arena = arena};
    Status status = value_parse(&parser, type, text, cell, error);

    value_parser_destroy(&parser);
    return status_as_misuse(status);
}

bool constant_parse(const Type *type, bool is_string, Bytes text, Arena *arena, Cell *cell)
{
    Error unused;

    if (type->kind == TYPE_TIMESTAMP && !is_string) {
        type = type_native(TYPE_BIGINT);
    }
    return (is_string ? is_certain_string(type->kind, text) : is_certain_word(type, text)) &&
           constant_parse_leniently(type, text, arena, cell, &unused) == STATUS_OK;
}
