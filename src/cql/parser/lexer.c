#include "cql/parser/lexer.h"

#include "runtime/utf8.h"

#include <ctype.h>

static bool is_word_byte(uint8_t byte)
{
    return isalnum(byte) || byte == '_';
}

static bool is_constant_byte(uint8_t byte)
{
    return is_word_byte(byte) || byte == '.';
}

static bool is_within_line(uint8_t byte)
{
    return byte != '\n' && byte != '\r';
}

static bool accept_text(Reader *reader, const char *text)
{
    bool found = bytes_start_with(reader->rest, bytes_of_string(text));

    reader_take(reader, found ? strlen(text) : 0);
    return found;
}

/* Moves past the next `closer`. False if there is none. */
static bool skip_past(Reader *reader, const char *closer)
{
    const uint8_t *found = memmem(reader->rest.data, reader->rest.size, closer, strlen(closer));

    if (found != NULL) {
        reader_take(reader, (size_t)(found - reader->rest.data) + strlen(closer));
    }
    return found != NULL;
}

/* False if a comment never ends. */
static bool skip_blanks(Reader *reader)
{
    for (;;) {
        reader_take_while(reader, byte_is_space);
        if (accept_text(reader, "--") || accept_text(reader, "//")) {
            reader_take_while(reader, is_within_line);
        } else if (!accept_text(reader, "/*")) {
            return true;
        } else if (!skip_past(reader, "*/")) {
            return false;
        }
    }
}

/* A doubled quote stands for one. */
static bool skip_quoted(Reader *reader, const char *quote)
{
    do {
        if (!skip_past(reader, quote)) {
            return false;
        }
    } while (accept_text(reader, quote));
    return true;
}

static bool accept_uuid(Reader *reader)
{
    static const char pattern[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

    for (size_t i = 0; i < strlen(pattern); i++) {
        uint8_t byte = i < reader->rest.size ? reader->rest.data[i] : 0;

        if (pattern[i] == '-' ? byte != '-' : !isxdigit(byte)) {
            return false;
        }
    }
    reader_take(reader, strlen(pattern));
    return true;
}

static bool accept_number(Reader *reader)
{
    Reader number = *reader;

    reader_accept(&number, '-');
    if (!byte_is_digit(reader_peek(&number))) {
        return false;
    }

    Bytes start = reader_take_while(&number, is_constant_byte);
    bool has_exponent = tolower(start.data[start.size - 1]) == 'e' && tolower(start.data[1]) != 'x';

    if (has_exponent && (reader_accept(&number, '-') || reader_accept(&number, '+'))) {
        reader_take_while(&number, byte_is_digit);
    }
    *reader = number;
    return true;
}

static TokenKind skip_token(Reader *reader)
{
    uint8_t first = reader_peek(reader);

    if (reader->rest.size == 0) {
        return TOKEN_END;
    }
    if (accept_text(reader, "'")) {
        return skip_quoted(reader, "'") ? TOKEN_STRING : TOKEN_UNCLOSED;
    }
    if (accept_text(reader, "\"")) {
        return skip_quoted(reader, "\"") ? TOKEN_QUOTED_NAME : TOKEN_UNCLOSED;
    }
    if (accept_text(reader, "$$")) {
        return skip_past(reader, "$$") ? TOKEN_STRING : TOKEN_UNCLOSED;
    }
    if (accept_uuid(reader) || accept_number(reader)) {
        return TOKEN_NUMBER;
    }
    if (isalpha(first)) {
        reader_take_while(reader, is_word_byte);
        return TOKEN_WORD;
    }
    reader_take(reader, 1);
    reader_take_while(reader, utf8_is_continuation);
    return TOKEN_SYMBOL;
}

void lexer_advance(Lexer *lexer)
{
    Reader *reader = &lexer->reader;

    if (lexer->token.kind == TOKEN_UNCLOSED) {
        return;
    }

    lexer->taken_end = reader->rest.data;
    bool closed = skip_blanks(reader);
    Bytes start = reader->rest;

    lexer->token.kind = closed ? skip_token(reader) : TOKEN_UNCLOSED;
    lexer->token.text = bytes_of(start.data, start.size - reader->rest.size);
}

Lexer lexer_of(Bytes source)
{
    Lexer lexer = {.source = source, .reader = reader_of(source)};

    lexer_advance(&lexer);
    return lexer;
}

bool lexer_accept(Lexer *lexer, const char *text)
{
    bool found = lexer_is_at(lexer, text);

    if (found) {
        lexer_advance(lexer);
    }
    return found;
}

Bytes token_string(Bytes text, Arena *arena)
{
    size_t quote_size = text.data[0] == '$' ? strlen("$$") : strlen("'");
    uint8_t *content = arena_allocate(arena, text.size);
    size_t size = 0;

    for (size_t i = quote_size; i < text.size - quote_size; i++) {
        content[size++] = text.data[i];
        i += text.data[0] == '\'' && text.data[i] == '\'';
    }
    return bytes_of(content, size);
}

size_t lexer_line(const Lexer *lexer)
{
    size_t line = 1;

    for (const uint8_t *byte = lexer->source.data; byte < lexer->token.text.data; byte++) {
        line += *byte == '\n';
    }
    return line;
}

void lexer_report(const Lexer *lexer, const char *wanted, Error *error)
{
    if (lexer->token.kind == TOKEN_UNCLOSED) {
        error_set(error, "a quote or comment is never closed");
    } else if (lexer->token.kind == TOKEN_END) {
        error_set(error, "expected %s, but the text ends", wanted);
    } else {
        error_set(error, "expected %s, not '%s'", wanted, utf8_excerpt(lexer->token.text).text);
    }
}

bool lexer_has_reported(const Error *error)
{
    return bytes_start_with(bytes_of_string(error->message), bytes_of_string("expected"));
}

Status lexer_expect(Lexer *lexer, const char *text, Error *error)
{
    return lexer_accept(lexer, text) ? STATUS_OK : LEXER_UNEXPECTED(lexer, text, error);
}

Status lexer_name(Lexer *lexer, Arena *arena, const char **name, Error *error)
{
    Bytes text = lexer->token.text;
    bool quoted = lexer->token.kind == TOKEN_QUOTED_NAME && text.size > strlen("\"\"") &&
                  memchr(text.data, 0, text.size) == NULL && utf8_is_valid(text);

    if (!quoted && lexer->token.kind != TOKEN_WORD) {
        return LEXER_UNEXPECTED(lexer, "a name", error);
    }

    char *decoded = arena_zeroed(arena, text.size + 1, 1);
    size_t size = 0;

    for (size_t i = quoted; i < text.size - quoted; i++) {
        decoded[size++] = (char)(quoted ? text.data[i] : tolower(text.data[i]));
        i += text.data[i] == '"';
    }
    *name = decoded;
    lexer_advance(lexer);
    return STATUS_OK;
}

Status lexer_qualified_name(Lexer *lexer, Arena *arena, const char **keyspace, const char **name,
                            Error *error)
{
    TRY(lexer_name(lexer, arena, name, error));
    if (!lexer_accept(lexer, ".")) {
        return STATUS_OK;
    }
    *keyspace = *name;
    return lexer_name(lexer, arena, name, error);
}
