/* Opens the embedded store: one SQLite file, which several processes may share. */
#ifndef PAIL_STORE_SQLITE_SQLITE_STORE_H
#define PAIL_STORE_SQLITE_SQLITE_STORE_H

#include "runtime/clock.h"
#include "store/store.h"

/*
 * A missing file is made if `create` is set, and otherwise reads as an empty store. `patience` is
 * how long to wait for another process's lock. A transaction waits on its fiber, and anything else
 * blocks the thread.
 */
Status sqlite_store_open(const char *path, bool create, Millis patience, Store **store,
                         Error *error);

#endif
