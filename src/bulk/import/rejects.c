#include "bulk/import/rejects.h"

#include "bulk/csv_format.h"
#include "cql/text/value_format.h"

#include <errno.h>
#include <inttypes.h>

enum { MOST_REPORTED_BEFORE_STOPPING = 20 };

static void write_line(Rejects *rejects, Bytes text)
{
    while (text.size > 0 &&
           (text.data[text.size - 1] == '\n' || text.data[text.size - 1] == '\r')) {
        text.size--;
    }
    for (size_t i = 0; i < text.size; i++) {
        /* An element of a JSON array becomes one of JSON Lines. */
        bool is_break = text.data[i] == '\n' || text.data[i] == '\r';

        putc(is_break && rejects->source->separator == 0 ? ' ' : text.data[i], rejects->file);
    }
    putc('\n', rejects->file);
}

Status rejects_open(Rejects *rejects, Error *error)
{
    if (rejects->path == NULL) {
        return STATUS_OK;
    }
    rejects->file = fopen(rejects->path, "we");
    if (rejects->file == NULL) {
        return FAIL(error, "cannot write %s: %s", rejects->path, strerror(errno));
    }
    if (rejects->source->separator != 0) {
        write_line(rejects, rejects->source->header);
    }
    return STATUS_OK;
}

Status rejects_add_text(Rejects *rejects, uint64_t line, Bytes text, const char *cause,
                        Error *error)
{
    Error message;

    error_set(&message, "line %" PRIu64 ": %s", line, cause);
    if (!rejects->passes_over || rejects->count < MOST_REPORTED_BEFORE_STOPPING) {
        rejects->tell(message.message);
    }
    rejects->count++;
    if (rejects->file != NULL) {
        write_line(rejects, text);
        return STATUS_OK;
    }
    return rejects->count < MOST_REPORTED_BEFORE_STOPPING ? STATUS_OK
                                                          : rejects_check(rejects, error);
}

static void render_json(const Schema *schema, const Cell *cells, Buffer *text)
{
    for (size_t i = 0; i < schema->column_count; i++) {
        buffer_add_byte(text, i == 0 ? '{' : ',');
        json_add_string(text, bytes_of_string(schema->columns[i].name));
        buffer_add_byte(text, ':');
        value_export_json(schema->columns[i].type, cells[i], text);
    }
    buffer_add_byte(text, '}');
}

static void render_csv(const Mapping *mapping, const Source *source, const Cell *cells,
                       Buffer *text)
{
    CsvStyle style = {source->separator, .dialect = source->dialect};

    for (size_t i = 0; i < mapping->mapped_count; i++) {
        size_t index = mapping->column_indexes[i];

        if (i > 0) {
            buffer_add_byte(text, (uint8_t)style.separator);
        }
        if (index < COLUMN_UNNAMED) {
            csv_add_cell(mapping->schema->columns[index].type, cells[index], style, text);
        }
    }
}

Status rejects_add_row(Rejects *rejects, uint64_t line, const Cell *cells, const char *cause,
                       Error *error)
{
    ScopedBuffer text = {0};

    if (rejects->source->separator == 0) {
        render_json(rejects->mapping->schema, cells, &text);
    } else {
        render_csv(rejects->mapping, rejects->source, cells, &text);
    }

    return rejects_add_text(rejects, line, buffer_bytes(&text), cause, error);
}

Status rejects_check(Rejects *rejects, Error *error)
{
    if (rejects->file == NULL && rejects->count > 0 && !rejects->passes_over) {
        return FAIL(error, "nothing was imported, because of the bad rows above: mend them, or "
                           "give --rejects FILE to keep them there and import the rest");
    }
    if (rejects->file != NULL && (fflush(rejects->file) != 0 || ferror(rejects->file))) {
        return FAIL(error, "cannot write %s: %s", rejects->path, strerror(errno));
    }
    return STATUS_OK;
}

void rejects_close(Rejects *rejects)
{
    if (rejects->file != NULL) {
        fclose(rejects->file);
    }
}
