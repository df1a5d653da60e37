/* Cases in words, for people. */
#ifndef PAIL_AUTOPILOT_LOOP_ACTION_TEXT_H
#define PAIL_AUTOPILOT_LOOP_ACTION_TEXT_H

#include "autopilot/loop/pending_actions.h"

/* What is to be done, and the figures behind it. Neither names the tenant. */
const char *action_describe(const PendingAction *described, Arena *arena);
const char *action_explain(const PendingAction *explained, Arena *arena);

#endif
