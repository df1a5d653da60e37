/* Reads a file or a pipe, plain or gzipped, and presents it as a sliding window of UTF-8 text. */
#ifndef PAIL_BULK_IMPORT_INPUT_H
#define PAIL_BULK_IMPORT_INPUT_H

#include "runtime/buffer.h"

/* The limit on one row's text. It is above that on a stored row, as hex takes twice the room. */
enum { INPUT_MAX_RECORD = 32 * MIB };

typedef struct Input Input;

/*
 * The path "-" is standard input. `encoding` is iconv's name, or NULL for UTF-8; a byte-order mark
 * overrides it. Reads block the thread.
 */
Status input_open(const char *path, const char *encoding, Input **input, Error *error);

/* An input of UTF-8 text that is already in memory. It takes ownership of the buffer. */
Input *input_of_buffer(Buffer *text);

void input_close(Input *input);

/* What to call the path in a message. */
const char *input_name(const char *path);

/* What has been read and not yet consumed. Valid until the next extend. */
Bytes input_window(const Input *input);

/* Reads more into the window. `extended` is false at the end of the input. */
Status input_extend(Input *input, bool *extended, Error *error);

/* The end, past its terminator, of the line that starts at `start` in the window. May extend. */
Status input_find_line_end(Input *input, size_t start, size_t *end, Error *error);

/* Drops the window's first bytes. They stay readable until the next extend. */
void input_consume(Input *input, size_t size);

/* The line that the window starts in, from 1. */
uint64_t input_line(const Input *input);

/* Progress in bytes of the file as it is stored. The total is 0 for a pipe. */
void input_progress(const Input *input, uint64_t *done, uint64_t *total);

#endif
