/*
 * Writes a server's log to standard error, one JSON object on each line. Never pass it a secret or
 * a cell's value.
 */
#ifndef PAIL_RUNTIME_LOG_H
#define PAIL_RUNTIME_LOG_H

#include <jansson.h>

typedef enum Level { LEVEL_INFO, LEVEL_WARNING, LEVEL_ERROR } Level;

/* Turns the log on. Call it before any thread starts. */
void log_enable(void);

/* Any thread may call these. log_write releases `fields`, which may be NULL. */
void log_write(Level level, const char *event, const char *message, json_t *fields);
void log_warn(const char *message);

/* A JSON string of any text, even one that was cut inside a character. JSON's null for NULL. */
json_t *json_of_text(const char *text);

#endif
