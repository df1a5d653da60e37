#include "control/format_version.h"

#include "control/control_state.h"
#include "control/membership.h"
#include "control/record.h"

static Status find_older_process(Store *store, bool *is_found, Error *error)
{
    ScopedArena arena = {0};
    Membership membership;
    Status status = membership_read(store, &arena, &membership, error);

    *is_found = false;
    for (size_t i = 0; status == STATUS_OK && i < membership.count; i++) {
        const MembershipEntry *entry = &membership.entries[i];

        *is_found |= entry->format < NEWEST_FORMAT && membership_seems_alive(entry);
    }
    return status;
}

Status format_raise(Store *store, bool *is_raised, Error *error)
{
    bool has_older_process;
    ControlState state;

    TRY(control_state_read(store, &state, error));
    *is_raised = state.format == NEWEST_FORMAT;
    if (*is_raised) {
        return STATUS_OK;
    }
    TRY(find_older_process(store, &has_older_process, error));
    if (has_older_process) {
        return STATUS_OK;
    }
    *is_raised = true;
    return control_state_publish(store, (StateUpdate){.format = NEWEST_FORMAT}, &state.version,
                                 error);
}
