/* Describes a run of a command for the audit log: who ran it, and with which arguments. */
#ifndef PAIL_CLI_AUDIT_ENTRY_H
#define PAIL_CLI_AUDIT_ENTRY_H

#include "cli/options.h"
#include "control/audit_log.h"

/* `role` is the user that it logs in to a cluster as, or NULL. */
AuditEntry audit_entry_of_command(const Arguments *arguments, const char *role, Arena *arena);

#endif
