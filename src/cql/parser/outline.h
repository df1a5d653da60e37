/* Finds what a statement does and to which tables, without understanding the rest of it. */
#ifndef PAIL_CQL_PARSER_OUTLINE_H
#define PAIL_CQL_PARSER_OUTLINE_H

#include "cql/parser/lexer.h"

typedef enum Verb {
    VERB_OTHER,
    VERB_SELECT,
    VERB_INSERT,
    VERB_UPDATE,
    VERB_DELETE,
    VERB_BATCH,
    VERB_USE,
    /* The rest are DDL. */
    VERB_ALTER_TABLE,
    VERB_TRUNCATE,
    VERB_DROP_TABLE,
    VERB_DROP_KEYSPACE,
    VERB_CREATE_TRIGGER,
} Verb;

static inline bool verb_is_ddl(Verb verb)
{
    return verb > VERB_USE;
}

typedef struct QualifiedName {
    const char *keyspace; /* NULL if none is given or in use */
    const char *name;     /* NULL where the statement is about a keyspace */
} QualifiedName;

/* These take names that have both parts, but for the second of names_equal. */
bool names_equal(QualifiedName left, QualifiedName right);
QualifiedName name_copy(QualifiedName name, Arena *arena);

typedef struct Outline {
    Verb verb; /* VERB_OTHER also if no name could be read */
    QualifiedName *names;
    size_t name_count;
    Lexer rest; /* past the first name */
} Outline;

/* `keyspace` is the one in use, or NULL. */
Outline outline_statement(Bytes text, const char *keyspace, Arena *arena);

/* The start of the statement with `?` for every value, so that it is safe to keep and show. */
const char *outline_redact(Bytes text, Arena *arena);

#endif
