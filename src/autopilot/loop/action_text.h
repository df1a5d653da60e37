/* Describes the autopilot's actions in words, for listings and the log. */
#ifndef PAIL_AUTOPILOT_LOOP_ACTION_TEXT_H
#define PAIL_AUTOPILOT_LOOP_ACTION_TEXT_H

#include "autopilot/loop/pending_actions.h"

/* What the action does, and the figures that led to it. Neither text names the tenant. */
const char *action_describe(const PendingAction *action, Arena *arena);
const char *action_explain(const PendingAction *action, Arena *arena);

#endif
