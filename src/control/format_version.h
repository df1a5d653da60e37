/*
 * Decides which stored format may be written. In a rolling upgrade several releases share a store,
 * so a new format is used only once every running process can read it.
 */
#ifndef PAIL_CONTROL_FORMAT_VERSION_H
#define PAIL_CONTROL_FORMAT_VERSION_H

#include "store/store.h"

/*
 * Raises the store to the newest format, unless a running process reads only an older one. From
 * then on such a process is refused when it reads the state. May yield.
 */
Status format_raise(Store *store, bool *is_raised, Error *error);

#endif
