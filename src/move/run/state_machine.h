/* Takes a move from one phase to the next. Any worker may. All may yield. */
#ifndef PAIL_MOVE_RUN_STATE_MACHINE_H
#define PAIL_MOVE_RUN_STATE_MACHINE_H

#include "control/barrier.h"
#include "move/record/move.h"

typedef struct StateMachine {
    Table *table;
    Move *move; /* as just read; it follows what is written */
    Arena *arena;
    WaitListener *listen;
    void *context;
} StateMachine;

typedef enum NextStep {
    NEXT_STEP_CONTINUE, /* a step was taken: read the move again */
    NEXT_STEP_PASS,     /* the phase's pass is to be done */
    NEXT_STEP_IDLE,     /* paused, at rest, or waiting for time to pass */
} NextStep;

/* STATUS_CONFLICT if another worker was first, and STATUS_WAIT for a process or another move. */
Status state_machine_step(const StateMachine *machine, NextStep *next_step, Error *error);

/* The step that follows a pass. */
Status state_machine_finish_pass(const StateMachine *machine, const Findings *findings,
                                 Error *error);

#endif
