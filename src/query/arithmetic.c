#include "query/arithmetic.h"

Phrase arithmetic_with_types(Phrase phrase, const Type *type, Arena *arena)
{
    Buffer text = {0};
    bool wants_operand = true;
    int call_depth = 0;

    for (Lexer lexer = lexer_of(phrase.text); lexer.token.kind != TOKEN_END;
         lexer_advance(&lexer)) {
        TokenKind kind = lexer.token.kind;
        bool is_value = kind == TOKEN_NUMBER || kind == TOKEN_STRING || lexer_is_at(&lexer, "?") ||
                        lexer_is_at(&lexer, ":");

        if (is_value && wants_operand && call_depth == 0 &&
            (type_is_number(type) || text.size == 0)) {
            buffer_printf(&text, "(%s)", type_kind_name(type->kind));
        }
        call_depth += lexer_is_at(&lexer, "(") && (call_depth > 0 || !wants_operand);
        call_depth -= lexer_is_at(&lexer, ")") && call_depth > 0;
        wants_operand = kind == TOKEN_SYMBOL && !is_value && !lexer_is_at(&lexer, ")");
        buffer_add(&text, lexer.token.text);
        buffer_add_string(&text, lexer_is_at(&lexer, "-") && text.size == 1 ? "" : " ");
    }
    phrase.text = buffer_finish(&text, arena);
    return phrase;
}

static bool is_digit_or_operator(uint8_t byte)
{
    return byte_is_digit(byte) || byte_is_space(byte) ||
           (byte != 0 && strchr("+-*/%()", byte) != NULL);
}

const Type *arithmetic_type(const Term *term, const Type *type)
{
    Reader reader = reader_of(term->phrase.text);

    reader_take_while(&reader, is_digit_or_operator);
    return type->kind == TYPE_TIMESTAMP && reader_done(&reader) ? type_native(TYPE_BIGINT) : type;
}
