#include "cli/audit_entry.h"

#include <limits.h>
#include <pwd.h>
#include <unistd.h>

/* Leaves out the general options, which may name a password's file, and the value of --ref. */
static const char *describe_arguments(const Arguments *arguments, Arena *arena)
{
    Buffer text = {0};

    for (size_t i = 0; i < arguments->operands.count; i++) {
        buffer_add_string(&text, i > 0 ? " " : "");
        audit_log_add_value(&text, bytes_of_string(arguments->operands.items[i]));
    }
    for (Option option = 0; option < OPTION_YES; option++) {
        for (size_t i = 0; i < arguments->values[option].count; i++) {
            const char *value =
                option == OPTION_REF ? "(withheld)" : arguments->values[option].items[i];

            buffer_printf(&text, " --%s%s", option_specs[option].name, value[0] ? " " : "");
            audit_log_add_value(&text, bytes_of_string(value));
        }
    }
    return buffer_finish_string(&text, arena);
}

AuditEntry audit_entry_of_command(const Arguments *arguments, const char *role, Arena *arena)
{
    const struct passwd *account = getpwuid(getuid());
    const char *sudo_user = getuid() == 0 ? getenv("SUDO_USER") : NULL;
    char host[HOST_NAME_MAX + 1] = {0};
    Buffer who = {0};

    gethostname(host, sizeof host - 1);
    if (account != NULL) {
        buffer_printf(&who, "%s@%s", sudo_user != NULL ? sudo_user : account->pw_name, host);
    } else {
        buffer_printf(&who, "%u@%s", getuid(), host);
    }
    if (role != NULL) {
        buffer_printf(&who, ", as %s", role);
    }
    return (AuditEntry){buffer_finish_string(&who, arena), "cli",
                        describe_arguments(arguments, arena)};
}
