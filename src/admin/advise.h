/* Measures a table's tenants to find the width that each needs, and gives them those widths. */
#ifndef PAIL_ADMIN_ADVISE_H
#define PAIL_ADMIN_ADVISE_H

#include "admin/move_request.h"
#include "autopilot/advice/advisor.h"

typedef struct AdviseRequest {
    Table *table;
    AdviceOptions options; /* from admin_advice_options */
    bool lists_changes;    /* for admin_apply_advice */
} AdviseRequest;

typedef struct AdviseResult {
    Advice advice;
    Profile *changes; /* the tenants whose width pail would change */
    size_t change_count;
    uint64_t in_origin_count; /* those that need another width, but are still in the origin */
} AdviseResult;

/* The defaults: it samples, and a scan of a cluster is held to a rate. Does not yield. */
AdviceOptions admin_advice_options(const Admin *admin);

/* Changes nothing. */
Status admin_advise(Admin *admin, const AdviseRequest *request, AdviseResult *result, Error *error);

typedef struct ApplyRequest {
    Table *table;
    const AdviseResult *advised;
    bool runs;                 /* see MoveOptions */
    size_t most_moves;         /* 0 for no limit */
    StartedMoveVisitor *visit; /* may be NULL */
    void *context;
} ApplyRequest;

/* Starts a move for each change. It sets the width from now on, and leaves history as it is cut. */
Status admin_apply_advice(Admin *admin, const ApplyRequest *request, Error *error);

#endif
