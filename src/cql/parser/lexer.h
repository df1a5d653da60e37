/* Cuts CQL text into tokens, and has the steps that all parsers share: accept, expect, name. */
#ifndef PAIL_CQL_PARSER_LEXER_H
#define PAIL_CQL_PARSER_LEXER_H

#include "runtime/arena.h"
#include "runtime/byte_reader.h"

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_WORD, /* a keyword or an unquoted name */
    TOKEN_QUOTED_NAME,
    TOKEN_STRING,
    TOKEN_NUMBER, /* or a UUID, or any other constant that starts with a digit */
    TOKEN_SYMBOL,
    TOKEN_UNCLOSED, /* a string, name or comment that never ends */
} TokenKind;

typedef struct Token {
    TokenKind kind;
    Bytes text; /* as written, quotes included */
} Token;

typedef struct Lexer {
    Bytes source;
    Reader reader;
    Token token;              /* the next one to be accepted */
    const uint8_t *taken_end; /* of the one before it */
} Lexer;

/* Tokens borrow from `source`. */
Lexer lexer_of(Bytes source);
void lexer_advance(Lexer *lexer);

static inline bool lexer_is_at(const Lexer *lexer, const char *text)
{
    return bytes_are_word(lexer->token.text, text);
}

/* No further token can be read. */
static inline bool lexer_has_ended(const Lexer *lexer)
{
    return lexer->token.kind == TOKEN_END || lexer->token.kind == TOKEN_UNCLOSED;
}

/* The source from the start of a token to the end of the last one taken. */
static inline Bytes lexer_since(const Lexer *lexer, Token first)
{
    return bytes_of(first.text.data, (size_t)(lexer->taken_end - first.text.data));
}

/* The content of a string token, in the arena. */
Bytes token_string(Bytes text, Arena *arena);

/* Each takes the next token if it is that keyword, in any letter case, or that symbol. */
bool lexer_accept(Lexer *lexer, const char *text);
Status lexer_expect(Lexer *lexer, const char *text, Error *error);

/* Takes a name: unquoted in lower case, or quoted as it stands. */
Status lexer_name(Lexer *lexer, Arena *arena, const char **name, Error *error);

/* Takes `name` or `keyspace.name`. Leaves the keyspace as it was if there is none. */
Status lexer_qualified_name(Lexer *lexer, Arena *arena, const char **keyspace, const char **name,
                            Error *error);

/* Sets an error that says what was wanted at the next token. */
void lexer_report(const Lexer *lexer, const char *wanted, Error *error);
#define LEXER_UNEXPECTED(lexer, wanted, error) (lexer_report(lexer, wanted, error), STATUS_FAILED)

/* Whether lexer_report wrote this error, in which case it may quote a value. */
bool lexer_has_reported(const Error *error);

/* The line of the next token, from 1. */
size_t lexer_line(const Lexer *lexer);

#endif
