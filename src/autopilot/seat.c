#include "autopilot/seat.h"

static const char seat_scope[] = "state";
static const char seat_key[] = "autopilot";

static Status seat_read(Store *store, Seat *seat, Error *error)
{
    Arena arena = {.is_small = true};
    Fields fields = {0};
    ControlRecord record = {0};
    Status status = store->operations->control_get(store, seat_scope, bytes_of_string(seat_key),
                                                   &arena, &record, error);

    if (status == STATUS_OK && record.version != 0) {
        status = control_decode(&record, &fields.object, error);
    }
    *seat = (Seat){field_integer(&fields, "node"), field_flag(&fields, "acts"), record.version};
    json_decref(fields.object);
    arena_destroy(&arena);
    return status;
}

/* One with `--lease forever` always seems alive, so it is judged by its heartbeats alone. */
static Status is_alive(Store *store, int64_t id, bool *alive, Error *error)
{
    enum { LONGEST_SILENCE = 60000 };
    Arena arena = {0};
    Roster roster = {0};
    Status status = roster_read(store, &arena, &roster, error);
    const RosterEntry *entry = roster_find(roster, id);

    *alive = roster_seems_alive(entry) &&
             clock_wall_millis() - entry->heartbeat / MICROS_PER_MILLI < LONGEST_SILENCE;
    arena_destroy(&arena);
    return status;
}

Status seat_read_living(Store *store, Seat *seat, Error *error)
{
    bool is_held = false;

    TRY(seat_read(store, seat, error));
    TRY(seat->node == 0 ? STATUS_OK : is_alive(store, seat->node, &is_held, error));
    if (!is_held) {
        *seat = (Seat){0};
    }
    return STATUS_OK;
}

Status seat_claim(Node *node, bool acts, bool *is_ours, Error *error)
{
    bool is_taken = false;
    Seat seat;

    TRY(seat_read(node->store, &seat, error));
    *is_ours = seat.node == node->entry.id;
    if (!*is_ours && seat.node != 0 && (seat.acts || !acts)) {
        TRY(is_alive(node->store, seat.node, &is_taken, error));
    }
    if (*is_ours || is_taken) {
        return STATUS_OK;
    }

    json_t *object = memory_check(json_object());

    field_set_integer(object, "node", node->entry.id);
    field_set_flag(object, "acts", acts);

    Status status = control_write(node->store, seat_scope, bytes_of_string(seat_key), object,
                                  &seat.record_version, error);

    *is_ours = status == STATUS_OK;
    return status == STATUS_CONFLICT ? STATUS_OK : status;
}
