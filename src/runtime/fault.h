/*
 * Named places where a test build can be made to fail, die or freeze. Release builds have none.
 *
 * PAIL_FAULT=NAME:ACTION[:N] acts on the Nth arrival (the first by default). ACTION is `fail`,
 * `die` (SIGKILL) or `freeze` (SIGSTOP, until the test sends SIGCONT).
 */
#ifndef PAIL_RUNTIME_FAULT_H
#define PAIL_RUNTIME_FAULT_H

#include "runtime/error.h"

#ifdef PAIL_FAULT_POINTS
Status fault_reach(const char *name, Error *error);
#define FAULT_POINT(name, error) TRY(fault_reach(name, error))
#else
#define FAULT_POINT(name, error) ((void)(error))
#endif

#endif
