/*
 * Stores the autopilot's pending actions: one for each subject that needs something done, until it
 * is done. A subject is a bucket, a tenant that may be widened, or a tenant's reference slots.
 * Unless it says otherwise, a call may yield and its results live in the arena.
 */
#ifndef PAIL_AUTOPILOT_LOOP_PENDING_ACTIONS_H
#define PAIL_AUTOPILOT_LOOP_PENDING_ACTIONS_H

#include "autopilot/policy.h"
#include "control/notes.h"
#include "table/table.h"

typedef enum SubjectKind {
    SUBJECT_BUCKET,
    SUBJECT_QUIET_CHECK,
    SUBJECT_SLOTS,
    SUBJECT_COUNT
} SubjectKind;

typedef struct Subject {
    SubjectKind kind;
    Bytes key;     /* the tenant's registry key */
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
    Instant due; /* of the next review */
} PendingAction;

typedef struct PendingActions {
    PendingAction *items;
    size_t count;
} PendingActions;

/* A subject with no pending action reads as STATE_NONE, and writing that state removes it. */
Status pending_actions_read(const Table *table, const Subject *subject, Arena *arena,
                            PendingAction *found, Error *error);
Status pending_actions_write(const Table *table, const PendingAction *action, Error *error);

/* Lists up to `limit` actions, starting at the key `from`, or at the first if that is empty. */
Status pending_actions_list(Store *store, const char *table_id, Bytes from, size_t limit,
                            Arena *arena, PendingActions *actions, Error *error);

/* The key under which the subject's action is stored. Does not yield. */
Bytes subject_key(const Subject *subject, Arena *arena);

/* The stored form, which the decision log shares. Encoding does not yield. */
json_t *pending_action_to_json(const PendingAction *action);
Status pending_actions_collect(Store *store, NoteRange range, Arena *arena, PendingActions *actions,
                               Error *error);

#endif
