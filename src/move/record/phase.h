/* The phases of a move, which may follow which, and the pass over the rows that each one needs. */
#ifndef PAIL_MOVE_RECORD_PHASE_H
#define PAIL_MOVE_RECORD_PHASE_H

#include "table/registry.h"

typedef enum Phase {
    PHASE_PLANNED,
    PHASE_MIRRORING,
    PHASE_COPYING,
    PHASE_VERIFYING,
    PHASE_SHADOWING,
    PHASE_COMPLETED,
    PHASE_CLOSING,
    PHASE_RETAINED,
    PHASE_DETACHED,
    PHASE_RECLAIMED,
    /* The phases of a rollback. */
    PHASE_REVERTING,
    PHASE_DISCARDING,
    PHASE_ROLLED_BACK,
    PHASE_COUNT,
} Phase;

/* A pass over the move's rows, which workers share. */
typedef enum Pass {
    PASS_NONE,
    PASS_PLAN,
    PASS_COPY,
    PASS_VERIFY,
    PASS_CHECK, /* looks for writes that went straight to the origin */
    PASS_MEND,  /* copies such writes to the destination */
    PASS_RECLAIM,
} Pass;

extern const char *const phase_names[PHASE_COUNT];

/* Neither of these two takes a phase in which the move has ended. */
Stage phase_stage(Phase phase);
bool phase_may_follow(Phase phase, Phase next);

Pass phase_pass(Phase phase);

static inline bool phase_has_ended(Phase phase)
{
    return phase == PHASE_RECLAIMED || phase == PHASE_ROLLED_BACK;
}

/* Whether reads come from the destination. */
static inline bool phase_has_switched(Phase phase)
{
    return phase >= PHASE_COMPLETED && phase <= PHASE_RECLAIMED;
}

#endif
