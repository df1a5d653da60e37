#include "cql/parser/outline.h"

#include "runtime/buffer.h"
#include "runtime/utf8.h"

enum { LONGEST_REDACTED = 300 };

bool names_equal(QualifiedName left, QualifiedName right)
{
    return right.keyspace != NULL && right.name != NULL && strcmp(left.name, right.name) == 0 &&
           strcmp(left.keyspace, right.keyspace) == 0;
}

QualifiedName name_copy(QualifiedName name, Arena *arena)
{
    return (QualifiedName){
        name.keyspace == NULL ? NULL : arena_string(arena, bytes_of_string(name.keyspace)),
        arena_string(arena, bytes_of_string(name.name))};
}

static bool accept_table_word(Lexer *lexer)
{
    return lexer_accept(lexer, "table") || lexer_accept(lexer, "columnfamily");
}

static bool skip_to(Lexer *lexer, const char *const *words)
{
    for (; !lexer_has_ended(lexer); lexer_advance(lexer)) {
        for (const char *const *word = words; *word != NULL; word++) {
            if (lexer_accept(lexer, *word)) {
                return true;
            }
        }
    }
    return false;
}

/* Leaves the lexer at the first name. */
static Verb read_verb(Lexer *lexer)
{
    static const struct {
        const char *word;
        Verb verb;
    } starts[] = {
        {"select", VERB_SELECT}, {"insert", VERB_INSERT}, {"update", VERB_UPDATE},
        {"delete", VERB_DELETE}, {"begin", VERB_BATCH},
    };

    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (lexer_is_at(lexer, starts[i].word)) {
            return starts[i].verb;
        }
    }
    if (lexer_accept(lexer, "use")) {
        return VERB_USE;
    }
    if (lexer_accept(lexer, "truncate")) {
        accept_table_word(lexer);
        return VERB_TRUNCATE;
    }
    if (lexer_accept(lexer, "alter")) {
        return accept_table_word(lexer) ? VERB_ALTER_TABLE : VERB_OTHER;
    }
    if (lexer_accept(lexer, "drop")) {
        bool is_keyspace = lexer_accept(lexer, "keyspace") || lexer_accept(lexer, "schema");

        if (is_keyspace || accept_table_word(lexer)) {
            return is_keyspace ? VERB_DROP_KEYSPACE : VERB_DROP_TABLE;
        }
    } else if (lexer_accept(lexer, "create") && lexer_accept(lexer, "trigger") &&
               skip_to(lexer, (const char *const[]){"on", NULL})) {
        return VERB_CREATE_TRIGGER;
    }
    return VERB_OTHER;
}

static void add_name(Outline *outline, Lexer *lexer, const char *keyspace, Arena *arena)
{
    QualifiedName name = {keyspace};
    Error unused;

    if (lexer_accept(lexer, "if")) {
        lexer_accept(lexer, "exists");
    }

    Status status = outline->verb == VERB_USE || outline->verb == VERB_DROP_KEYSPACE
                        ? lexer_name(lexer, arena, &name.keyspace, &unused)
                        : lexer_qualified_name(lexer, arena, &name.keyspace, &name.name, &unused);
    if (status == STATUS_OK) {
        outline->rest = outline->name_count == 0 ? *lexer : outline->rest;
        ARENA_PUSH(arena, outline->names, outline->name_count, name);
    }
}

Outline outline_statement(Bytes text, const char *keyspace, Arena *arena)
{
    /* These are reserved, so none is a column's name. */
    static const char *const before_tables[] = {"from", "into", "update", NULL};
    Lexer lexer = lexer_of(text);
    Outline outline = {read_verb(&lexer)};

    if (outline.verb == VERB_USE || verb_is_ddl(outline.verb)) {
        add_name(&outline, &lexer, keyspace, arena);
    } else if (outline.verb != VERB_OTHER) {
        while ((outline.verb == VERB_BATCH || outline.name_count == 0) &&
               skip_to(&lexer, before_tables)) {
            add_name(&outline, &lexer, keyspace, arena);
        }
    }
    return outline.name_count > 0 ? outline : (Outline){VERB_OTHER};
}

const char *outline_redact(Bytes text, Arena *arena)
{
    Lexer lexer = lexer_of(text);
    Buffer redacted = {0};

    for (; !lexer_has_ended(&lexer) && redacted.size < LONGEST_REDACTED; lexer_advance(&lexer)) {
        Token token = lexer.token;
        bool is_value = token.kind == TOKEN_STRING || token.kind == TOKEN_NUMBER ||
                        lexer_is_at(&lexer, "true") || lexer_is_at(&lexer, "false");

        if (redacted.size > 0 && token.text.data != lexer.taken_end) {
            buffer_add_byte(&redacted, ' ');
        }
        buffer_add_string(&redacted, is_value ? "?" : utf8_excerpt(token.text).text);
    }
    return buffer_finish_string(&redacted, arena);
}
