/*
 * The autopilot's open cases, one for each thing that needs doing, and the journal of what it has
 * decided. Unless it says otherwise, a call may yield and its results live in the arena.
 */
#ifndef PAIL_AUTOPILOT_DOCKET_H
#define PAIL_AUTOPILOT_DOCKET_H

#include "autopilot/policy.h"

typedef enum Matter { MATTER_BUCKET, MATTER_LULL, MATTER_SLOTS, MATTER_COUNT } Matter;

typedef struct Subject {
    Matter matter;
    Bytes key;     /* the tenant's, in the registry */
    Bucket bucket; /* for MATTER_BUCKET */
} Subject;

typedef enum Standing {
    STANDING_NONE,
    STANDING_ADVISED, /* the autopilot may only say what it would do */
    STANDING_HELD,    /* until the operator does something */
    STANDING_WAITING, /* for another move */
    STANDING_QUEUED,  /* for its turn */
    STANDING_STARTED,
    STANDING_DONE,
    STANDING_FAILED,
    STANDING_COUNT,
} Standing;

extern const char *const standing_names[STANDING_COUNT];
extern const char *const measure_names[MEASURE_COUNT];

typedef struct Case {
    Subject subject;
    const char *tenant; /* as shown */
    Decision decision;  /* its obstacle says why it is held, waits or has failed */
    Standing standing;
    int64_t move;
    int failures;
    Instant at;  /* of the last change */
    Instant due; /* of the next look */
} Case;

typedef struct Cases {
    Case *items;
    size_t count;
} Cases;

/* A subject without a case has one with STANDING_NONE, and writing that removes it. */
Status docket_read(Store *store, const char *table_id, const Subject *subject, Arena *arena,
                   Case *found, Error *error);
Status docket_write(Store *store, const char *table_id, const Case *written, Error *error);

/* The next cases from the key on. An empty one starts at the first. */
Status docket_list(Store *store, const char *table_id, Bytes from, size_t limit, Arena *arena,
                   Cases *cases, Error *error);

Status journal_add(Store *store, const char *table_id, const Case *decided, Error *error);

/* The latest first. */
Status journal_list(Store *store, const char *table_id, size_t limit, Arena *arena, Cases *cases,
                    Error *error);
Status journal_forget(Store *store, const char *table_id, Instant before, Error *error);

/* Names the case in the docket. Does not yield. */
Bytes subject_key(const Subject *subject, Arena *arena);

#endif
