/* Checks and measures UTF-8 text, and makes it safe to print. */
#ifndef PAIL_RUNTIME_UTF8_H
#define PAIL_RUNTIME_UTF8_H

#include "runtime/buffer.h"

bool utf8_is_valid(Bytes text);
bool utf8_is_continuation(uint8_t byte);
void utf8_add(Buffer *buffer, uint32_t code_point);

/* How many terminal columns the text takes. */
size_t utf8_width(Bytes text);

/* Appends text with control characters and invalid bytes escaped, so that it is safe to show. */
void utf8_add_printable(Buffer *buffer, Bytes text);

enum { EXCERPT_SIZE = 64 };

typedef struct Excerpt {
    char text[EXCERPT_SIZE];
} Excerpt;

/* The start of a user's text, printable, for a message: `utf8_excerpt(value).text`. */
Excerpt utf8_excerpt(Bytes text);

#endif
