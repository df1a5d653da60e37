/*
 * The autopilot's open cases, one for each thing that needs doing, and the journal of what it has
 * decided. Unless it says otherwise, a call may yield and its results live in the arena.
 */
#ifndef PAIL_AUTOPILOT_LOOP_PENDING_ACTIONS_H
#define PAIL_AUTOPILOT_LOOP_PENDING_ACTIONS_H

#include "autopilot/policy.h"
#include "control/notes.h"

typedef enum SubjectKind {
    SUBJECT_BUCKET,
    SUBJECT_QUIET_CHECK,
    SUBJECT_SLOTS,
    SUBJECT_COUNT
} SubjectKind;

typedef struct Subject {
    SubjectKind kind;
    Bytes key;     /* the tenant's, in the registry */
    Bucket bucket; /* for SUBJECT_BUCKET */
} Subject;

typedef enum ActionState {
    STATE_NONE,
    STATE_ADVISED, /* the autopilot may only say what it would do */
    STATE_HELD,    /* until the operator does something */
    STATE_WAITING, /* for another move */
    STATE_QUEUED,  /* for its turn */
    STATE_STARTED,
    STATE_DONE,
    STATE_FAILED,
    STATE_COUNT,
} ActionState;

extern const char *const action_state_names[STATE_COUNT];
extern const char *const action_kind_names[ACTION_KIND_COUNT];

typedef struct PendingAction {
    Subject subject;
    const char *tenant; /* as shown */
    Decision decision;  /* its obstacle says why it is held, waits or has failed */
    ActionState state;
    int64_t move;
    int failures;
    Instant at;  /* of the last change */
    Instant due; /* of the next look */
} PendingAction;

typedef struct PendingActions {
    PendingAction *items;
    size_t count;
} PendingActions;

/* A subject without a case has one with STATE_NONE, and writing that removes it. */
Status pending_actions_read(Store *store, const char *table_id, const Subject *subject,
                            Arena *arena, PendingAction *found, Error *error);
Status pending_actions_write(Store *store, const char *table_id, const PendingAction *written,
                             Error *error);

/* The next cases from the key on. An empty one starts at the first. */
Status pending_actions_list(Store *store, const char *table_id, Bytes from, size_t limit,
                            Arena *arena, PendingActions *actions, Error *error);

/* Names the case in the pending actions. Does not yield. */
Bytes subject_key(const Subject *subject, Arena *arena);

/* The stored form, which the decision log shares. Encoding does not yield. */
json_t *pending_action_to_json(const PendingAction *written);
Status pending_actions_collect(Store *store, NoteRange range, Arena *arena, PendingActions *actions,
                               Error *error);

#endif
