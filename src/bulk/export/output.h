/*
 * Writes an export to standard output, or to a file that appears only once it is complete. A thread
 * does the writing, so a reader that stalls, such as a pager, does not block the event loop.
 */
#ifndef PAIL_BULK_EXPORT_OUTPUT_H
#define PAIL_BULK_EXPORT_OUTPUT_H

#include "runtime/buffer.h"

#include <jansson.h>

typedef struct Output Output;

/* `path` is NULL for standard output. One that ends in .gz is compressed. Borrows the path. */
Status output_open(const char *path, Output **output, Error *error);

/* Removes a file that was not finished. May yield. */
void output_close(Output *output);

/* Append here, and call output_pass now and then. */
Buffer *output_buffer(Output *output);

/* Passes the buffer to the writing thread if it has grown large. May yield. */
Status output_pass(Output *output, Error *error);

/*
 * Writes the rest. A file gets its name, and PATH.manifest.json beside it: the given object, with
 * the file's size and SHA-256 added. May yield.
 */
Status output_finish(Output *output, json_t *manifest, Error *error);

/* True if writing failed only because the reader of a pipe has gone. */
bool output_lost_reader(const Output *output);

#endif
