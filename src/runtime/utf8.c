#include "runtime/utf8.h"

#include <stdio.h>
#include <unistr.h>
#include <uniwidth.h>

bool utf8_is_valid(Bytes text)
{
    return u8_check(text.data, text.size) == NULL;
}

bool utf8_is_continuation(uint8_t byte)
{
    return (byte & 0xc0) == 0x80;
}

void utf8_add(Buffer *buffer, uint32_t code_point)
{
    enum { LONGEST = 4 };
    int size = u8_uctomb(buffer_reserve(buffer, LONGEST), code_point, LONGEST);

    buffer->size += (size_t)MAX_OF(size, 0);
}

size_t utf8_width(Bytes text)
{
    return (size_t)u8_width(text.data, text.size, "UTF-8");
}

void utf8_add_printable(Buffer *buffer, Bytes text)
{
    while (text.size > 0) {
        ucs4_t character;
        int size = u8_mbtoucr(&character, text.data, text.size);
        bool control = character < 0x20 || (character >= 0x7f && character < 0xa0);

        if (size > 0 && !control) {
            buffer_add(buffer, bytes_of(text.data, (size_t)size));
            text = bytes_after(text, (size_t)size);
            continue;
        }
        if (text.data[0] == '\n') {
            buffer_add_string(buffer, "\\n");
        } else if (text.data[0] == '\t') {
            buffer_add_string(buffer, "\\t");
        } else {
            buffer_printf(buffer, "\\x%02x", text.data[0]);
        }
        text = bytes_after(text, 1);
    }
}

Excerpt utf8_excerpt(Bytes text)
{
    Excerpt excerpt;
    ScopedBuffer printable = {0};
    size_t size = EXCERPT_SIZE - sizeof "...";

    utf8_add_printable(&printable, bytes_of(text.data, MIN_OF(text.size, EXCERPT_SIZE)));
    Bytes shown = buffer_bytes(&printable);
    bool cut = shown.size > size;

    if (cut) {
        while (utf8_is_continuation(shown.data[size])) {
            size--;
        }
        shown.size = size;
    }
    snprintf(excerpt.text, sizeof excerpt.text, "%.*s%s", BYTES_ARGS(shown), cut ? "..." : "");
    return excerpt;
}
