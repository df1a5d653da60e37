/*
 * The model: every write and delete of each key, and when it began and ended. A read must show the
 * newest one that was acknowledged before it began, or one that overlaps it or was never
 * acknowledged. That is the promise that writes are seen and deletes stay.
 */
#ifndef PAIL_SIMULATION_HISTORY_H
#define PAIL_SIMULATION_HISTORY_H

#include "runtime/clock.h"

#include <stdbool.h>

enum { TENANT_COUNT = 3, KEY_COUNT = 48, REFERENCE_COUNT = 5 };

typedef enum ChangeKind { CHANGE_WRITE, CHANGE_DELETE, CHANGE_DELETE_FOUND } ChangeKind;

typedef struct Entry {
    ChangeKind kind;
    int64_t timestamp; /* a write's value too */
    int64_t began;     /* on the history's own clock */
    int64_t ended;
    Millis began_at;
    bool acknowledged;
    bool outlived_lease;
} Entry;

void history_reset(void);

/* Rises with each call. */
int64_t history_tick(void);

Entry *history_begin(ChangeKind kind);
void history_add_key(const Entry *entry, int tenant, int key);
void history_end(Entry *entry, bool acknowledged);

/* Ends the run if a read that began then may not see this value, which is 0 for no row. */
void history_check(int tenant, int key, int64_t value, int64_t began);

#endif
