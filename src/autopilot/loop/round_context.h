/* What the autopilot has at hand while it works on one table, for one round. */
#ifndef PAIL_AUTOPILOT_LOOP_ROUND_CONTEXT_H
#define PAIL_AUTOPILOT_LOOP_ROUND_CONTEXT_H

#include "autopilot/loop/pending_actions.h"
#include "move/record/move.h"

typedef struct AutopilotSettings {
    bool acts;               /* otherwise it only advises */
    bool accepts_objections; /* it migrates although a rehearsal has recorded some */
    uint64_t hot_rate;
} AutopilotSettings;

/* Starts zeroed, but for the first three. */
typedef struct RoundContext {
    Table *table;
    AutopilotSettings autopilot_settings;
    Arena *arena;

    Moves moves;
    bool has_moves;
    bool has_filed; /* a case */
} RoundContext;

Situation round_situation(const RoundContext *round);

/* The open moves, as they were when first asked for. May yield. */
Status round_read_moves(RoundContext *round, Error *error);

/* Whether the autopilot has few enough moves under way to start one for this. May yield. */
Status round_has_room(RoundContext *round, ActionKind action_kind, bool *has_room, Error *error);

/* Has the subject looked at in the next round, unless it has a case. May yield. */
Status round_queue_subject(RoundContext *round, const Subject *subject, Error *error);

#endif
