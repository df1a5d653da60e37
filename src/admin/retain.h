/* Sets how long a table or a tenant keeps its rows, and drops those that have expired. */
#ifndef PAIL_ADMIN_RETAIN_H
#define PAIL_ADMIN_RETAIN_H

#include "admin/admin.h"
#include "retention/retention_run.h"

typedef struct RetainRequest {
    Table *table;
    const Cell *tenant; /* NULL for the table's rule, and for the rows of every tenant */
    const char *keep;   /* the new rule as typed: 400d, forever or default. NULL sets none */
    bool is_dry_run;
    uint64_t max_rate;     /* see DEFAULT_RETENTION_RATE; 0 for any */
    VerdictVisitor *visit; /* a dry run gives it each bucket that would lose rows */
    void *context;
} RetainRequest;

typedef struct RetainResult {
    RetentionRun run;
    const char *summary;  /* "2 expired buckets and 0 empty ones of events" */
    bool has_rolled_back; /* an expiry that was under way, and that the new rule forbids */
} RetainResult;

/* Asks before a new rule drops rows. Returns when all that has expired is gone. */
Status admin_retain(Admin *admin, const RetainRequest *request, RetainResult *result, Error *error);

/* Why a bucket loses rows, by Verdict. */
extern const char *const verdict_names[];

/* Takes only days or hours: 6m is six minutes, and whoever types that may well mean months. */
bool age_parse(const char *text, Millis *age);

#endif
