#include "table/own_columns.h"

#include <string.h>

const OwnColumnSpec own_columns[OWN_COLUMN_COUNT] = {
    [OWN_BUCKET] = {"pail_bucket", TYPE_TEXT},
    [OWN_PART] = {"pail_part", TYPE_BIGINT},
    [OWN_GENERATION] = {"pail_generation", TYPE_BIGINT},
    [OWN_START] = {"pail_start", TYPE_BIGINT},
    [OWN_BOUNDS] = {"pail_bounds", TYPE_BLOB},
    [OWN_WIDTH] = {"pail_width", TYPE_INT},
    [OWN_SHARDS] = {"pail_shards", TYPE_INT},
    [OWN_NEWEST] = {"pail_newest", TYPE_BIGINT},
    [OWN_SLOTS] = {"pail_slots", TYPE_INT},
    [OWN_SLOT] = {"pail_slot", TYPE_INT},
    [OWN_REFERENCE] = {"pail_reference", TYPE_BLOB}, /* in fact of the reference's own type */
};

bool own_columns_include(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(own_columns); i++) {
        if (strcmp(name, own_columns[i].name) == 0) {
            return true;
        }
    }
    return false;
}
