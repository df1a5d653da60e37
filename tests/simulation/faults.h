/* Stands in for the runtime's fault points. Each request to the store is one too. */
#ifndef PAIL_SIMULATION_FAULTS_H
#define PAIL_SIMULATION_FAULTS_H

#include "scheduler.h"

enum { LEASE = 400 };

typedef enum Blow { BLOW_KILL, BLOW_FREEZE, BLOW_EITHER } Blow;

/* Strikes whoever reaches the point, or any for NULL, at one arrival in `odds`. */
typedef struct Mischief {
    const char *point;
    Blow blow;
    int odds; /* 0 for never */
    int most; /* blows in all */
    int dealt;
} Mischief;

extern Mischief mischief;

/* Each point that any run has reached, and then NULL. */
const char *const *faults_reached(void);

#endif
