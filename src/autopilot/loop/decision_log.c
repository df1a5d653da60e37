#include "autopilot/loop/decision_log.h"

#include "runtime/clock.h"

static Topic decision_log_topic(const char *table_id)
{
    return (Topic){table_id, "journal"};
}

Status decision_log_add(const Table *table, const PendingAction *action, Error *error)
{
    ScopedArena arena = {.is_small = true};

    return note_put(table->store, decision_log_topic(table->definition.id),
                    note_key_at(clock_write_time(), &arena), pending_action_to_json(action), error);
}

Status decision_log_list(Store *store, const char *table_id, size_t limit, Arena *arena,
                         PendingActions *actions, Error *error)
{
    return pending_actions_collect(
        store, (NoteRange){decision_log_topic(table_id), .reverse = true, .limit = limit}, arena,
        actions, error);
}

Status decision_log_forget(const Table *table, Instant before, Error *error)
{
    ScopedBuffer key = {0};

    note_key_add(&key, before * MICROS_PER_MILLI);
    return notes_erase(
        table->store,
        (NoteRange){decision_log_topic(table->definition.id), .to = buffer_bytes(&key)}, error);
}
