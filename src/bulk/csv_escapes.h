/*
 * Reads and writes the CSV dialects that escape a quote with a backslash, where plain CSV doubles
 * it. DSBulk and Spark escape quotes and backslashes inside quoted fields. cqlsh does so in every
 * field, after it has already written backslashes and control characters as Python's escapes. No
 * I/O.
 */
#ifndef PAIL_BULK_CSV_ESCAPES_H
#define PAIL_BULK_CSV_ESCAPES_H

#include "runtime/buffer.h"
#include "runtime/byte_reader.h"

typedef enum Dialect {
    DIALECT_UNSTATED, /* plain, unless a row may be in one of the others */
    DIALECT_PLAIN,
    DIALECT_CQLSH,
    DIALECT_DSBULK,
    DIALECT_SPARK,
} Dialect;

/* The names from DIALECT_PLAIN on, and then NULL. */
extern const char *const dialect_names[];

static inline bool dialect_has_escapes(Dialect dialect)
{
    return dialect > DIALECT_PLAIN;
}

/* Follows the quotes through one more line of a row. True if that ends inside a quoted field. */
bool dialect_ends_in_quotes(Dialect dialect, Bytes line, char separator, bool starts_in_quotes);

/*
 * Reads a field up to the separator or the line's end, and appends its value. False if the
 * dialect's tool would not have written that field.
 */
bool dialect_read_field(Dialect dialect, Reader *row, char separator, Buffer *value);

/* Appends the text as a quoted field. */
void dialect_add_field(Dialect dialect, Bytes text, Buffer *out);

/* Whether one of the tools may have written the row, and have meant an escape by a backslash. */
bool dialect_is_in_doubt(Bytes row, char separator, bool quotes_everything);

#endif
