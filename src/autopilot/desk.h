/* What the autopilot has at hand while it works on one table, for one round. */
#ifndef PAIL_AUTOPILOT_DESK_H
#define PAIL_AUTOPILOT_DESK_H

#include "autopilot/docket.h"
#include "move/move.h"

typedef struct Rules {
    bool acts;               /* otherwise it only advises */
    bool accepts_objections; /* it migrates although a rehearsal has recorded some */
    uint64_t hot_rate;
} Rules;

/* Starts zeroed, but for the first three. */
typedef struct Desk {
    Table *table;
    Rules rules;
    Arena *arena;

    Moves moves;
    bool has_moves;
    bool has_filed; /* a case */
} Desk;

Situation desk_situation(const Desk *desk);

/* The open moves, as they were when first asked for. May yield. */
Status desk_read_moves(Desk *desk, Error *error);

/* Whether the autopilot has few enough moves under way to start one for this. May yield. */
Status desk_has_room(Desk *desk, Measure measure, bool *has_room, Error *error);

/* Has the subject looked at in the next round, unless it has a case. May yield. */
Status desk_file(Desk *desk, const Subject *subject, Error *error);

#endif
