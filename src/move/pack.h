/* The copy of a move into an archive. Its legs are whole buckets. */
#ifndef PAIL_MOVE_PACK_H
#define PAIL_MOVE_PACK_H

#include "move/leg.h"

/* Stores the next bucket that has rows as an object, and gives the leg its draft. No request. May
 * yield. */
Status pack_leg(Leg *leg, int64_t place, Error *error);

#endif
