/*
 * Finds a statement's verb and the tables that it names, without parsing the rest. That is enough
 * for a proxy to tell whether the statement concerns pail.
 */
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

/* Both parts of a name must be set, except in the second argument of names_equal. */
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
