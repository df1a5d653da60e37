#include "runtime/log.h"

#include "runtime/clock.h"
#include "runtime/memory.h"
#include "runtime/utf8.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static bool is_enabled;

void log_enable(void)
{
    is_enabled = true;
}

json_t *json_of_text(const char *text)
{
    if (text == NULL) {
        return json_null();
    }

    json_t *value = json_string(text);

    if (value == NULL) {
        ScopedBuffer printable = {0};

        utf8_add_printable(&printable, bytes_of_string(text));
        value = json_stringn((const char *)printable.data, printable.size);
    }
    return memory_check(value);
}

static json_t *json_of_now(void)
{
    int64_t millis = clock_wall_millis();
    char seconds[sizeof "2026-07-08T04:15:00"];
    struct tm parts;

    gmtime_r(&(time_t){millis / 1000}, &parts);
    strftime(seconds, sizeof seconds, "%Y-%m-%dT%H:%M:%S", &parts);
    return json_sprintf("%s.%03dZ", seconds, (int)(millis % 1000));
}

void log_write(Level level, const char *event, const char *message, json_t *fields)
{
    static const char *const level_names[] = {"info", "warning", "error"};

    if (is_enabled) {
        json_t *line =
            json_pack("{s:o, s:s, s:s, s:o}", "time", json_of_now(), "level", level_names[level],
                      "event", event, "message", json_of_text(message));

        json_object_update(line, fields);

        char *text = memory_check(json_dumps(line, JSON_COMPACT | JSON_ENSURE_ASCII));
        fprintf(stderr, "%s\n", text);
        free(text);
        json_decref(line);
    }
    json_decref(fields);
}

void log_warn(const char *message)
{
    log_write(LEVEL_WARNING, "notice", message, NULL);
}
