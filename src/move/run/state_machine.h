/*
 * Decides a move's next phase, and stores it. Any worker may do so, since each step is a
 * compare-and-set of the move's record. All calls may yield.
 */
#ifndef PAIL_MOVE_RUN_STATE_MACHINE_H
#define PAIL_MOVE_RUN_STATE_MACHINE_H

#include "control/barrier.h"
#include "move/record/move.h"

typedef struct StateMachine {
    Table *table;
    Move *move; /* freshly read; it is updated along with the record */
    Arena *arena;
    WaitListener *listen;
    void *context;
} StateMachine;

typedef enum NextStep {
    NEXT_STEP_CONTINUE, /* a step was taken: read the move again */
    NEXT_STEP_PASS,     /* the phase's pass is to be done */
    NEXT_STEP_IDLE,     /* paused, at rest, or waiting for time to pass */
} NextStep;

/*
 * STATUS_CONFLICT if another worker was first. STATUS_WAIT if it must wait for a process or a move.
 */
Status state_machine_step(const StateMachine *machine, NextStep *next_step, Error *error);

/* Takes the step that follows a finished pass. */
Status state_machine_finish_pass(const StateMachine *machine, const Findings *findings,
                                 Error *error);

#endif
