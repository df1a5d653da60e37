/* How a move is getting on, for the operator. */
#ifndef PAIL_MOVE_OUTLOOK_H
#define PAIL_MOVE_OUTLOOK_H

#include "move/share.h"

typedef struct Outlook {
    uint64_t rows;       /* done in this errand */
    uint64_t total;      /* 0 until the move has been planned */
    uint64_t rate;       /* in rows a second, of all workers */
    size_t workers;      /* shares that are being worked on */
    Millis left;         /* until the switch, at this rate; -1 if that cannot be told */
    uint64_t source_sum; /* of the rows verified so far */
    uint64_t target_sum;
    const char *waiting; /* for what, or NULL */
} Outlook;

/* Results live in the arena. May yield. */
Status outlook_read(Store *store, const Move *move, Roster roster, Arena *arena, Outlook *outlook,
                    Error *error);

#endif
