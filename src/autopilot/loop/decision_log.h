/* The history of the autopilot's decisions, which pail decisions lists. All calls may yield. */
#ifndef PAIL_AUTOPILOT_LOOP_DECISION_LOG_H
#define PAIL_AUTOPILOT_LOOP_DECISION_LOG_H

#include "autopilot/loop/pending_actions.h"

Status decision_log_add(const Table *table, const PendingAction *action, Error *error);

/* The latest first. */
Status decision_log_list(Store *store, const char *table_id, size_t limit, Arena *arena,
                         PendingActions *actions, Error *error);

Status decision_log_forget(const Table *table, Instant before, Error *error);

#endif
