#include "table/format.h"

#include "table/control.h"
#include "table/roster.h"
#include "table/state.h"

static Status find_older_process(Store *store, bool *is_found, Error *error)
{
    Arena arena = {0};
    Roster roster;
    Status status = roster_read(store, &arena, &roster, error);

    *is_found = false;
    for (size_t i = 0; status == STATUS_OK && i < roster.count; i++) {
        const RosterEntry *entry = &roster.entries[i];

        *is_found |= entry->format < NEWEST_FORMAT && roster_seems_alive(entry);
    }
    arena_destroy(&arena);
    return status;
}

Status format_raise(Store *store, bool *is_raised, Error *error)
{
    bool has_older_process;
    State state;

    TRY(state_read(store, &state, error));
    *is_raised = state.format == NEWEST_FORMAT;
    if (*is_raised) {
        return STATUS_OK;
    }
    TRY(find_older_process(store, &has_older_process, error));
    if (has_older_process) {
        return STATUS_OK;
    }
    *is_raised = true;
    return state_publish(store, (News){.format = NEWEST_FORMAT}, &state.version, error);
}
