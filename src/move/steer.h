/* Takes a move from one phase to the next. Any worker may. All may yield. */
#ifndef PAIL_MOVE_STEER_H
#define PAIL_MOVE_STEER_H

#include "move/move.h"
#include "table/barrier.h"

typedef struct Helm {
    Table *table;
    Move *move; /* as just read; it follows what is written */
    Arena *arena;
    WaitListener *listen;
    void *context;
} Helm;

typedef enum Course {
    COURSE_ON,     /* a step was taken: read the move again */
    COURSE_ERRAND, /* the phase's errand is to be done */
    COURSE_IDLE,   /* paused, at rest, or waiting for time to pass */
} Course;

/* STATUS_CONFLICT if another worker was first, and STATUS_WAIT for a node or another move. */
Status steer_move(const Helm *helm, Course *course, Error *error);

/* The step that follows an errand. */
Status steer_past_errand(const Helm *helm, const Findings *findings, Error *error);

#endif
