/*
 * Retention rules: how long a table, and each tenant that differs, keeps its rows. Calls that take
 * an Error may yield.
 */
#ifndef PAIL_TABLE_RETENTION_RULES_H
#define PAIL_TABLE_RETENTION_RULES_H

#include "table/table.h"

/* In place of a length of time. MILLIS_FOREVER is one too. */
enum { KEEP_UNSET = 0 };

typedef struct KeepRule {
    Bytes key; /* in the registry: a tenant's, or the default's */
    Millis keep;
} KeepRule;

typedef struct Retention {
    Millis usual;
    KeepRule *rules; /* of tenants, by key */
    size_t count;
} Retention;

/*
 * A NULL tenant stands for the table. Returns once no request acts on the old rule. Not inside a
 * request.
 */
Status retention_set(Table *table, const Cell *tenant, Millis keep, Error *error);

Status retention_read(Table *table, Arena *arena, Retention *retention, Error *error);
Status retention_forget(Store *store, const char *table_id, Error *error);

/* Changes only the copy in memory. */
void retention_change_in_memory(const Table *table, const Cell *tenant, Millis keep, Arena *arena,
                                Retention *retention);

/*
 * Rows before this have expired: INSTANT_FIRST if none does. The default's key gives the table's.
 */
Instant retention_cutoff(const Retention *retention, Bytes key, Instant now);

/* retention_cutoff for one tenant, by the rules as they now are in the store. */
Status retention_read_cutoff(Table *table, Bytes key, Arena *arena, Instant *cutoff, Error *error);

/* What one run of retention records for the next. */
typedef struct RetentionState {
    Instant last_run; /* by a server */
    bool needs_sweep; /* of the reference entries */
    Instant sweep_before;
    int64_t record_version;
} RetentionState;

Status retention_state_read(Table *table, RetentionState *state, Error *error);

/* A compare-and-set against the record version, which it updates. */
Status retention_state_write(Table *table, RetentionState *state, Error *error);

#endif
