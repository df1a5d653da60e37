#include "faults.h"

#include "runtime/fault.h"

#include <string.h>

enum { MOST_POINTS = 64, LONGEST_FREEZE = 8 * LEASE };

Mischief mischief;

static const char *reached[MOST_POINTS + 1];

const char *const *faults_reached(void)
{
    return reached;
}

static void remember(const char *name)
{
    size_t index = 0;

    while (reached[index] != NULL && strcmp(reached[index], name) != 0) {
        index++;
    }
    REQUIRE(index < MOST_POINTS);
    reached[index] = name;
}

static void strike(Machine *machine)
{
    mischief.dealt++;
    if (mischief.blow == BLOW_KILL || (mischief.blow == BLOW_EITHER && chance_below(2) == 0)) {
        machine->is_dead = true;
    } else {
        machine->frozen_until = clock_after(chance_below(LONGEST_FREEZE));
        fiber_sleep(0);
    }
}

Status fault_reach(const char *name, Error *error)
{
    Machine *machine = machine_current();

    /* SQLite is the database here, and no part of any process. */
    if (strncmp(name, "sqlite.", strlen("sqlite.")) == 0) {
        return STATUS_OK;
    }
    if (machine->hold_point != NULL && strcmp(machine->hold_point, name) == 0 &&
        (machine->hold_condition == NULL || machine->hold_condition())) {
        machine->hold_point = NULL;
        machine->frozen_until = MILLIS_FOREVER;
        fiber_sleep(0);
    }
    if (mischief.odds > 0 && !machine->is_dead) {
        remember(name);
        if ((mischief.point == NULL || strcmp(mischief.point, name) == 0) &&
            mischief.dealt < mischief.most && chance_below(mischief.odds) == 0) {
            strike(machine);
        }
    }
    return machine->is_dead ? FAIL(error, "the process was killed") : STATUS_OK;
}
