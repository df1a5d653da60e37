#include "move/record/phase.h"

#define TO(name) (1U << PHASE_##name)

const char *const phase_names[PHASE_COUNT] = {
    [PHASE_PLANNED] = "planned",       [PHASE_MIRRORING] = "mirroring",
    [PHASE_COPYING] = "copying",       [PHASE_VERIFYING] = "verifying",
    [PHASE_SHADOWING] = "shadowing",   [PHASE_COMPLETED] = "completed",
    [PHASE_CLOSING] = "closing",       [PHASE_DETACHED] = "detached",
    [PHASE_RECLAIMED] = "reclaimed",   [PHASE_REVERTING] = "reverting",
    [PHASE_DISCARDING] = "discarding", [PHASE_ROLLED_BACK] = "rolled_back",
    [PHASE_RETAINED] = "retained",
};

static const struct {
    Stage stage;
    Pass pass;
    unsigned next;
} phases[PHASE_COUNT] = {
    [PHASE_PLANNED] = {STAGE_CLAIMED, PASS_PLAN, TO(MIRRORING) | TO(ROLLED_BACK)},
    [PHASE_MIRRORING] = {STAGE_MIRRORED, PASS_NONE, TO(COPYING) | TO(REVERTING)},
    [PHASE_COPYING] = {STAGE_MIRRORED, PASS_COPY, TO(VERIFYING) | TO(REVERTING)},
    [PHASE_VERIFYING] = {STAGE_MIRRORED, PASS_VERIFY,
                         TO(SHADOWING) | TO(COMPLETED) | TO(REVERTING)},
    [PHASE_SHADOWING] = {STAGE_SHADOWED, PASS_NONE, TO(COMPLETED) | TO(VERIFYING) | TO(REVERTING)},
    [PHASE_COMPLETED] = {STAGE_SWITCHED, PASS_NONE, TO(CLOSING) | TO(REVERTING)},
    [PHASE_CLOSING] = {STAGE_CLOSING, PASS_NONE, TO(RETAINED) | TO(DETACHED) | TO(REVERTING)},
    [PHASE_RETAINED] = {STAGE_RETAINED, PASS_NONE, TO(DETACHED)},
    [PHASE_DETACHED] = {STAGE_DETACHED, PASS_RECLAIM, TO(RECLAIMED)},
    [PHASE_REVERTING] = {STAGE_MIRRORED, PASS_NONE, TO(DISCARDING)},
    [PHASE_DISCARDING] = {STAGE_DISCARDING, PASS_RECLAIM, TO(ROLLED_BACK) | TO(PLANNED)},
};

Stage phase_stage(Phase phase)
{
    return phases[phase].stage;
}

bool phase_may_follow(Phase phase, Phase next)
{
    return (phases[phase].next >> next & 1) != 0;
}

Pass phase_pass(Phase phase)
{
    return phases[phase].pass;
}
