#include "runtime/show.h"

#include "runtime/memory.h"
#include "runtime/utf8.h"

#include <inttypes.h>
#include <stdio.h>

Shown show_count(uint64_t count)
{
    char digits[sizeof "18446744073709551615"];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    Shown shown = {0};
    char *next = shown.text;

    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0) {
            *next++ = ',';
        }
        *next++ = digits[i];
    }
    return shown;
}

Shown show_bytes(uint64_t bytes)
{
    static const char *const names[] = {"B", "kB", "MB", "GB", "TB"};
    double amount = (double)bytes;
    size_t unit = 0;
    Shown shown;

    for (; amount >= 999.5 && unit + 1 < COUNT_OF(names); unit++) {
        amount /= 1000;
    }
    snprintf(shown.text, sizeof shown.text, "%.3g %s", amount, names[unit]);
    return shown;
}

Shown show_counted(uint64_t count, const char *noun)
{
    Shown shown = show_count(count);
    size_t used = strlen(shown.text);

    snprintf(shown.text + used, sizeof shown.text - used, " %s%s", noun, count == 1 ? "" : "s");
    return shown;
}

Shown show_duration(Millis span)
{
    static const struct Unit {
        const char *suffix;
        double size;
    } units[] = {{"s", 1e3}, {"m", 60e3}, {"h", 3600e3}, {"d", 86400e3}, {NULL, 0}};
    const struct Unit *unit = units;
    Shown shown;

    while (unit[1].suffix != NULL && (double)span >= 2 * unit[1].size) {
        unit++;
    }
    snprintf(shown.text, sizeof shown.text, "%.0f%s", (double)MAX_OF(span, 0) / unit->size,
             unit->suffix);
    return shown;
}

const char *show_printable(Bytes text, Arena *arena)
{
    Buffer printable = {0};

    utf8_add_printable(&printable, text);
    return buffer_finish_string(&printable, arena);
}
