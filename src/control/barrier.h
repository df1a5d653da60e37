/*
 * A barrier publishes a change of the control state, and waits until every process has seen it or
 * lost its lease. After that no process acts on the old state, so the next step of a change is
 * safe.
 */
#ifndef PAIL_CONTROL_BARRIER_H
#define PAIL_CONTROL_BARRIER_H

#include "control/process.h"

/* Is told what a long wait is for. */
typedef void WaitListener(void *context, const char *message);

/*
 * Raises the state's version, and returns once no request that began under an older one can still
 * count. STATUS_WAIT if a process neither reports nor loses its lease. Not to be called inside a
 * request. May yield.
 */
Status barrier_pass(Process *process, StateUpdate update, Error *error);

/* barrier_pass, which reports a long wait to the listener in place of the process's `tell`. */
Status barrier_pass_with_listener(Process *process, StateUpdate update, WaitListener *listen,
                                  void *context, Error *error);

/*
 * Publishes that a table has come or gone. Proxies relay statements on other tables without a
 * lease, so this waits for them only a few seconds, and gives those that have not answered. May
 * yield.
 */
Status barrier_notify_proxies(Store *store, Arena *arena, Membership *silent, Error *error);

/*
 * Does that before an adoption, which a proxy that is cut off would miss. Gives a line for each
 * silent proxy, or NULL.
 */
Status barrier_name_silent_proxies(Store *store, Arena *arena, const char **lines, Error *error);

#endif
