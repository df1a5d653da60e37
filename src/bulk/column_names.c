#include "bulk/column_names.h"

#include <ctype.h>

static char fold(uint8_t byte)
{
    return (char)(byte == ' ' || byte == '-' ? '_' : tolower(byte));
}

bool names_match(Bytes left, Bytes right)
{
    for (size_t i = 0; left.size == right.size && i < left.size; i++) {
        if (fold(left.data[i]) != fold(right.data[i])) {
            return false;
        }
    }
    return left.size == right.size;
}

const char *name_fold(Bytes name, Arena *arena)
{
    char *folded = arena_string(arena, name);

    for (size_t i = 0; i < name.size; i++) {
        folded[i] = fold(name.data[i]);
    }
    return folded;
}

const Column *name_find_column(const Schema *schema, Bytes name)
{
    const Column *found = NULL;
    size_t matches = 0;

    for (size_t i = 0; i < schema->column_count; i++) {
        Bytes candidate = bytes_of_string(schema->columns[i].name);

        if (bytes_equal(candidate, name)) {
            return &schema->columns[i];
        }
        if (names_match(candidate, name)) {
            found = &schema->columns[i];
            matches++;
        }
    }
    return matches == 1 ? found : NULL;
}

const char *name_as_declared(const Schema *schema, const char *typed)
{
    const Column *column = name_find_column(schema, bytes_of_string(typed));

    return column != NULL ? column->name : typed;
}
