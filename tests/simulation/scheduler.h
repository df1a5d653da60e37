/*
 * Stands in for the runtime's fibers, clocks and random numbers. Time is simulated, and a seed
 * decides everything, so a run repeats exactly. Each fiber belongs to a process.
 */
#ifndef PAIL_SIMULATION_SCHEDULER_H
#define PAIL_SIMULATION_SCHEDULER_H

#include "runtime/error.h"
#include "runtime/fiber.h"

/* 2026-03-10, when each run starts. */
#define START_OF_RUN INT64_C(1773100800000)

typedef struct Machine {
    Millis frozen_until;
    bool is_dead; /* its fibers run on to free their memory, but nothing that they do arrives */
    const char *hold_point;
    bool (*hold_condition)(void); /* may be NULL */
} Machine;

/* Call before loop_run. The name is for messages. */
void scheduler_reset(const char *name, uint64_t seed);

/* The calling fiber, and those that it starts, then belong to it. Gives the one before. */
Machine *machine_enter(Machine *machine);
Machine *machine_current(void);

/* Sets the clocks forward at once. The limit on a run's length starts afresh. */
void scheduler_skip(Millis span);

/* From 0 to count - 1. */
int chance_below(int count);

/* Sums up every switch of fibers so far. */
uint64_t scheduler_trace(void);

_Noreturn void simulation_fail(const char *format, ...) PRINTF_LIKE(1);

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : simulation_fail("%s:%d: not so: %s", __FILE__, __LINE__, #condition))

#endif
