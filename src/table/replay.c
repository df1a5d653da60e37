#include "table/replay.h"

#include "cql/reply.h"
#include "cql/time_format.h"
#include "runtime/fault.h"
#include "runtime/task.h"
#include "store/atom.h"
#include "table/directory.h"
#include "table/page.h"
#include "table/placement.h"
#include "table/retention.h"
#include "table/scratch.h"
#include "table/thaw.h"

#include <inttypes.h>

enum { REPLAYS_AT_ONCE = 16 };

/* What the source of a move means for one write. */
typedef enum Say {
    SAY_NOTHING,
    SAY_MIRRORED, /* it gets the write anyway, and is read afterwards */
    SAY_RETAINED, /* it is given the write, and read */
    SAY_DELETED,  /* it can no longer be asked */
    SAY_EXPIRED,  /* the same, but a rule of retention may say that the write is not wanted */
} Say;

struct Replay {
    const Write *write;
    const Route *route;
    bool is_expired;
    bool has_atoms;
    Atoms atoms; /* what the write makes of an empty row */
};

Instant replay_grace_end(const Schema *schema, int64_t mirrored_since)
{
    return mirrored_since / MICROS_PER_MILLI +
           (Instant)schema_tombstone_life(schema) * MILLIS_PER_SECOND;
}

/* A delete may have been stamped ahead of the clock, so a write that is stamped so is judged too.
 */
static bool may_meet_tombstone(const Passage *move, const Write *write, int64_t now)
{
    int64_t newest =
        move->mirrored_since != 0 ? move->mirrored_since + CLOCK_SKEW : now - CLOCK_SKEW;

    return write->timestamp <= newest || write->timestamp > now + CLOCK_SKEW;
}

static Say say_of(const Table *table, const Passage *move, const Write *write)
{
    int64_t now = clock_wall_micros();
    Instant instant = table_instant_of(table, write->row);

    if (move->stage == STAGE_CLAIMED || move->stage == STAGE_DISCARDING ||
        layout_find_at(move->source, instant) == NULL) {
        return SAY_NOTHING;
    }
    if (write_deletes(write)) {
        return move->stage == STAGE_RETAINED ? SAY_RETAINED : SAY_NOTHING;
    }
    if (!move->expires && move->stage != STAGE_DETACHED && move->stage != STAGE_RECLAIMED) {
        Say say = move->stage == STAGE_RETAINED ? SAY_RETAINED : SAY_MIRRORED;

        return may_meet_tombstone(move, write, now) ? say : SAY_NOTHING;
    }
    if (move->mirrored_since == 0 || write->timestamp > move->mirrored_since ||
        now / MICROS_PER_MILLI >= replay_grace_end(table->schema, move->mirrored_since)) {
        return SAY_NOTHING;
    }

    /* Without an operation pail has stamped it, so it has overlapped any delete that is newer. */
    return write->operation == NULL ? SAY_NOTHING : move->expires ? SAY_EXPIRED : SAY_DELETED;
}

void replays_add(Replays *replays, const Route *route, const Write *rows, size_t count)
{
    size_t move_count = replays->table->store->takes_timestamps ? route_move_count(route) : 0;

    for (size_t i = 0; i < count && move_count > 0; i++) {
        for (size_t j = 0; j < move_count; j++) {
            if (say_of(replays->table, route_move(route, j), &rows[i]) != SAY_NOTHING) {
                ARENA_PUSH(replays->arena, replays->items, replays->count,
                           ((Replay){&rows[i], route}));
                break;
            }
        }
    }
}

static bool makes_marker(const Write *write)
{
    return write->operation == NULL || write->operation->kind == OPERATION_INSERT;
}

/* Only the database knows what an operation's CQL does. */
static Status find_atoms(const Replays *replays, Replay *replay, Error *error)
{
    Table *table = replays->table;
    const Schema *schema = table->schema;
    Row made;

    if (replay->has_atoms) {
        return STATUS_OK;
    }
    if (replay->write->operation != NULL) {
        TRY(scratch_try_write(table, NULL, replay->write, replays->arena, &made, error));
    } else {
        made = memcpy(ARENA_ARRAY(replays->arena, Cell, stamped_row_size(schema)),
                      replay->write->row, schema_row_size(schema) * sizeof(Cell));
    }
    replay->atoms =
        made == NULL ? (Atoms){0} : atoms_of(table->store, schema, made, replays->arena);
    replay->has_atoms = true;
    return STATUS_OK;
}

/* What of a write does not show in one place. */
typedef struct Hidden {
    bool is_row;
    Atoms atoms;
} Hidden;

/* By a delete of the row, which newer cells have outlived. Only pail's own table shows that. */
static bool is_marker_hidden(const Table *table, Layout source, const Write *write, Row row,
                             Atoms shown)
{
    Home home = layout_segment_at(source, table_instant_of(table, row))->home;

    return makes_marker(write) && table_relation(table, home)->marker != NULL &&
           marker_of(table->schema, row).state != MARKER_PRESENT && shown.count > 0 &&
           marker_guess(shown).written > write->timestamp;
}

/* With `counts_older`, an atom is also hidden if the place has it only from an older write. */
static Status find_hidden(const Replays *replays, Replay *replay, Layout layout, bool counts_older,
                          Hidden *hidden, Error *error)
{
    Table *table = replays->table;
    const Write *write = replay->write;
    Scan scan = {.limit = 1, .consistency = CONSISTENCY_QUORUM, .stamped = true};
    Page page;

    TRY(page_read_row(table, write->partition, layout, write->row, scan, replays->arena, &page,
                      error));
    *hidden = (Hidden){.is_row = page.count == 0 && makes_marker(write)};
    if (hidden->is_row) {
        return STATUS_OK;
    }
    TRY(find_atoms(replays, replay, error));

    Atoms shown = page.count == 0
                      ? (Atoms){0}
                      : atoms_of(table->store, table->schema, page.rows[0], replays->arena);

    if (page.count > 0 && !counts_older &&
        is_marker_hidden(table, layout, write, page.rows[0], shown)) {
        hidden->is_row = true;
        return STATUS_OK;
    }
    for (size_t i = 0, next = 0; i < replay->atoms.count; i++) {
        const Atom *found = atoms_find(table->schema, shown, &replay->atoms.items[i], &next);

        if (found == NULL || (counts_older && found->written < write->timestamp)) {
            ARENA_PUSH(replays->arena, hidden->atoms.items, hidden->atoms.count,
                       replay->atoms.items[i]);
        }
    }
    return STATUS_OK;
}

/* Readies the row's place in a layout. `slice->relation` is NULL if the layout has none. */
static Status find_place(const Replays *replays, const Write *write, Layout layout, Slice *slice,
                         Error *error)
{
    *slice = (Slice){0};
    table_row_slice(replays->table, write->partition, layout, write->row, replays->arena, slice);
    return thaw_wherever(replays->table, write->partition, layout, &write->row, 1, error);
}

static Status write_in(const Replays *replays, const Write *write, Layout layout, Error *error)
{
    Slice row;

    TRY(find_place(replays, write, layout, &row, error));
    return placement_write_one(replays->table->store, &row, *write, replays->arena, error);
}

static Status hide_in(const Replays *replays, const Write *write, Hidden hidden, Layout layout,
                      Error *error)
{
    Store *store = replays->table->store;
    Amendment *deletes = ARENA_ARRAY(replays->arena, Amendment, hidden.atoms.count);
    Slice row;

    if (!hidden.is_row && hidden.atoms.count == 0) {
        return STATUS_OK;
    }
    TRY(find_place(replays, write, layout, &row, error));
    if (row.relation == NULL) {
        return STATUS_OK;
    }
    if (hidden.is_row) {
        return store->operations->erase(store, &row, 1, write->timestamp, CONSISTENCY_QUORUM,
                                        error);
    }
    for (size_t i = 0; i < hidden.atoms.count; i++) {
        const Atom *atom = &hidden.atoms.items[i];

        deletes[i] = (Amendment){
            row.partition, write->row, {atom->column, atom->element, CELL_NULL, write->timestamp}};
    }
    return store->operations->amend(store, row.relation, deletes, hidden.atoms.count,
                                    CONSISTENCY_QUORUM, error);
}

static Status hide_everywhere(const Replays *replays, const Replay *replay, Hidden hidden,
                              Error *error)
{
    const Route *route = replay->route;
    Layout first;
    Layout second;

    route_for_writes(route, false, replays->arena, &first, &second);
    TRY(hide_in(replays, replay->write, hidden, first, error));
    TRY(hide_in(replays, replay->write, hidden, second, error));
    for (size_t i = 0; i < route->former_count; i++) {
        if (route->formers[i].stage == STAGE_RETAINED) {
            TRY(hide_in(replays, replay->write, hidden, route->formers[i].source, error));
        }
    }
    return STATUS_OK;
}

/* To a process that has slept while the source was reclaimed, everything there looks deleted. */
Status replays_check_lease(const Replays *replays, Error *error)
{
    if (!node_has_lease(replays->table->node, replays->lease)) {
        return WAIT(error, "the lease ran out during the write");
    }
    return STATUS_OK;
}

static Status ask_source(const Replays *replays, Replay *replay, const Passage *move,
                         Hidden *hidden, Error *error)
{
    FAULT_POINT("replay.before_reading", error);
    TRY(find_hidden(replays, replay, move->source, false, hidden, error));
    return replays_check_lease(replays, error);
}

Status replays_refuse(const Replays *replays, const Passage *move, Error *error)
{
    Buffer since = {0};
    Buffer until = {0};

    timestamp_format(move->mirrored_since / MICROS_PER_MILLI, &since);
    timestamp_format(replay_grace_end(replays->table->schema, move->mirrored_since), &until);
    error_set(
        error,
        "the write's timestamp is from before %s, and pail cannot tell what it should change: "
        "move %" PRId64
        " has deleted its source, whose tombstones could have told. Give it a later "
        "timestamp, or send it again after %s, when gc_grace_seconds have passed",
        buffer_finish_string(&since, replays->arena), move->move,
        buffer_finish_string(&until, replays->arena));
    return error_give_code(error, SERVER_INVALID);
}

/* It needs no source if it adds nothing to the row, or if a delete that is on record hides it. */
static Status check_without_source(const Replays *replays, Replay *replay, const Passage *move,
                                   Error *error)
{
    Table *table = replays->table;
    const Write *write = replay->write;
    Layout layout = replay->route->layout;
    const Segment *segment = layout_segment_at(layout, table_instant_of(table, write->row));
    KeyRange key = key_range_of_prefix(table->schema, write->row, table->schema->clustering_count,
                                       replays->arena);
    RecordedDelete *deletes = NULL;
    size_t count = 0;
    Hidden added;

    TRY(find_hidden(replays, replay, layout, true, &added, error));
    if (!added.is_row && added.atoms.count == 0) {
        return STATUS_OK;
    }
    if (home_has_buckets(segment->home)) {
        TRY(directory_read_deletes(table, write->partition, segment->generation, key,
                                   replays->arena, &deletes, &count, error));
    }
    for (size_t i = 0; i < count; i++) {
        if (deletes[i].timestamp >= write->timestamp) {
            return STATUS_OK;
        }
    }
    return replays_refuse(replays, move, error);
}

/* The rule may have changed since the expiry, and the tenant may be newer than that. */
static Status find_if_expired(const Replays *replays, Replay *replay, Error *error)
{
    Table *table = replays->table;
    Bytes key = registry_key(table, replay->write->partition, replays->arena);
    Retention retention;

    TRY(retention_read(table, replays->arena, &retention, error));
    replay->is_expired =
        !replay->route->is_held && table_instant_of(table, replay->write->row) <
                                       retention_cutoff(&retention, key, clock_wall_millis());
    return STATUS_OK;
}

static Status check(void *argument, size_t index, Error *error)
{
    const Replays *replays = argument;
    Replay *replay = &replays->items[index];
    const Passage *latest = NULL;
    bool has_expiry = false;

    for (size_t i = 0; i < route_move_count(replay->route); i++) {
        const Passage *move = route_move(replay->route, i);
        Say say = say_of(replays->table, move, replay->write);

        has_expiry |= say == SAY_EXPIRED;
        if (say >= SAY_DELETED &&
            (latest == NULL || move->mirrored_since > latest->mirrored_since)) {
            latest = move;
        }
    }
    TRY(has_expiry ? find_if_expired(replays, replay, error) : STATUS_OK);
    return latest == NULL || replay->is_expired
               ? STATUS_OK
               : check_without_source(replays, replay, latest, error);
}

Status replays_check(Replays *replays, Error *error)
{
    return tasks_run(replays->count, REPLAYS_AT_ONCE, check, replays, error);
}

/* A bucket that the directory does not list has had no delete of a key, or has been reclaimed. */
static Status ask_retained_source(const Replays *replays, Replay *replay, const Passage *move,
                                  Error *error)
{
    Table *table = replays->table;
    const Write *write = replay->write;
    Instant instant = table_instant_of(table, write->row);
    Bucket bucket = segment_bucket_at(layout_segment_at(move->source, instant), instant);
    bool exists = true;
    Hidden hidden;

    if (home_has_buckets(bucket.home)) {
        TRY(directory_has(table, write->partition, &bucket, &exists, error));
    }
    if (!exists) {
        return STATUS_OK;
    }
    TRY(write_in(replays, write, move->source, error));
    if (write_deletes(write)) {
        return STATUS_OK;
    }
    TRY(ask_source(replays, replay, move, &hidden, error));
    return hide_everywhere(replays, replay, hidden, error);
}

static Status ask_retained(void *argument, size_t index, Error *error)
{
    const Replays *replays = argument;
    Replay *replay = &replays->items[index];

    if (replay->is_expired) {
        return hide_everywhere(replays, replay, (Hidden){.is_row = true}, error);
    }
    for (size_t i = 0; i < replay->route->former_count; i++) {
        const Passage *move = &replay->route->formers[i];

        if (say_of(replays->table, move, replay->write) == SAY_RETAINED) {
            TRY(ask_retained_source(replays, replay, move, error));
        }
    }
    return STATUS_OK;
}

Status replays_ask_retained(Replays *replays, Error *error)
{
    return tasks_run(replays->count, REPLAYS_AT_ONCE, ask_retained, replays, error);
}

static Status ask_mirrored(void *argument, size_t index, Error *error)
{
    const Replays *replays = argument;
    Replay *replay = &replays->items[index];

    for (size_t i = 0; i < replay->route->passage_count; i++) {
        const Passage *move = &replay->route->passages[i];
        Hidden hidden;

        if (say_of(replays->table, move, replay->write) != SAY_MIRRORED) {
            continue;
        }

        /* The first half may be on fewer replicas than it takes to see it, so it is made again. */
        TRY(write_in(replays, replay->write, move->source, error));
        TRY(ask_source(replays, replay, move, &hidden, error));
        TRY(hide_in(replays, replay->write, hidden, move->target, error));
    }
    return STATUS_OK;
}

Status replays_ask_mirrored(Replays *replays, Error *error)
{
    return tasks_run(replays->count, REPLAYS_AT_ONCE, ask_mirrored, replays, error);
}
