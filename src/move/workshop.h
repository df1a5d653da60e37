/* Works on whichever moves are open, several at a time. */
#ifndef PAIL_MOVE_WORKSHOP_H
#define PAIL_MOVE_WORKSHOP_H

#include "move/mover.h"

typedef struct WorkshopSettings {
    MoverSettings mover;
    const char *table_id; /* NULL for every table */
    bool forever; /* waits for more moves until the node is stopping, and outlasts failures */
    /* Hears of each move that has come to rest. Failures go to the node's `tell`. */
    void (*report)(const Move *move);
} WorkshopSettings;

/* Fails if a move did. May yield. */
Status workshop_run(Node *node, WorkshopSettings settings, Error *error);

#endif
