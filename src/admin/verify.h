/* Checks a table's directory, archives, references and open moves against its rows. */
#ifndef PAIL_ADMIN_VERIFY_H
#define PAIL_ADMIN_VERIFY_H

#include "admin/admin.h"
#include "table/tenants.h"

typedef struct VerifyRequest {
    Table *table;
    TenantRange range;
    bool repairs; /* rebuilds the directory and the references */
} VerifyRequest;

/* Tells the outcome of each check as a result, as soon as it has it. Fails if anything is wrong. */
Status admin_verify(Admin *admin, const VerifyRequest *request, Error *error);

#endif
