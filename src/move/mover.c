/*
 * Each turn reads the move afresh, and then steers it or hands free shares to idle lanes. Nothing
 * is remembered from one turn to the next that another worker could have made untrue.
 */
#include "move/mover.h"

#include "move/job.h"
#include "move/steer.h"
#include "runtime/metrics.h"
#include "table/origin.h"

#include <inttypes.h>

enum { POLL_PERIOD = 250, RETRY_PAUSE = 1000, CLUSTER_JOBS = 4, LARGEST_PAGE = 5000 };

typedef struct Mover Mover;

typedef struct Lane {
    Mover *mover;
    bool busy;
    Task task;
    Arena arena;
    Orders orders;
    Errand errand;
    Share share;
} Lane;

/* Another worker's heartbeat, and when its lease ends if that stays as it is. */
typedef struct Watch {
    int64_t node;
    int64_t heartbeat;
    Millis lease_end;
} Watch;

struct Mover {
    Table *table;
    Table *reopened; /* after an ALTER, this takes the place of the caller's */
    int64_t id;
    const MoverSettings *settings;
    Arena turn_arena;
    Move move;
    Crew crew;
    int64_t step; /* that the lanes are working on */
    Lane *lanes;
    bool lane_has_ended;
    Signal woken;
    Arena watch_arena;
    Watch *watches;
    size_t watch_count;
    Error told;            /* the last thing that it said it was waiting for */
    int64_t last_progress; /* of the errand; a rise shows that a wait is over */
    bool finished;
};

MoverSettings mover_usual_settings(const Store *store)
{
    return (MoverSettings){store_is_cluster(store) ? CLUSTER_JOBS : 1, LARGEST_PAGE};
}

/* This is only for the operator to read, so a failure to store it is let pass. */
static void record_wait(Mover *mover, const char *message)
{
    Store *store = mover->table->store;
    Arena arena = {0};
    Error unused;
    Move move;

    if (move_read(store, mover->id, &arena, &move, &unused) == STATUS_OK &&
        move.record_version != 0 &&
        strcmp(move.waiting != NULL ? move.waiting : "", message) != 0) {
        move.waiting = message[0] != '\0' ? message : NULL;
        status_ignore(move_write(store, &move, &unused));
    }
    arena_destroy(&arena);
}

static void tell_wait(void *context, const char *message)
{
    Mover *mover = context;
    void (*tell)(const char *) = mover->table->node->settings.tell;

    if (tell != NULL && strcmp(message, mover->told.message) != 0) {
        tell(arena_printf(&mover->turn_arena, "move %" PRId64 ": %s", mover->id, message));
    }
    error_set(&mover->told, "%s", message);
    record_wait(mover, message);
}

static Status run_lane(void *argument, Error *error)
{
    Lane *lane = argument;
    Mover *mover = lane->mover;
    Status status = job_run(&mover->crew, &lane->orders, lane->errand, lane->share, error);

    mover->lane_has_ended = true;
    signal_wake(&mover->woken);
    return status == STATUS_CONFLICT ? STATUS_OK : status;
}

/* Gives the first failure among the lanes that have ended. */
static Status collect_lanes(Mover *mover, bool stop_all, Error *error)
{
    Status status = STATUS_OK;

    mover->crew.stopping = stop_all;
    if (stop_all) {
        signal_wake(&mover->crew.woken);
    }
    for (size_t i = 0; i < mover->settings->jobs; i++) {
        Lane *lane = &mover->lanes[i];

        if (lane->busy && (stop_all || !lane->task.running)) {
            status = task_await_after(status, &lane->task, error);
            lane->busy = false;
        }
    }
    mover->crew.stopping = false;
    return status;
}

static bool is_in_a_lane(const Mover *mover, const Share *share)
{
    for (size_t i = 0; i < mover->settings->jobs; i++) {
        const Lane *lane = &mover->lanes[i];

        if (lane->busy && bytes_equal(lane->share.key, share->key)) {
            return true;
        }
    }
    return false;
}

static bool is_alive(Mover *mover, const RosterEntry *entry)
{
    Watch fresh = {entry->id, entry->heartbeat, clock_after(entry->lease)};

    for (size_t i = 0; i < mover->watch_count; i++) {
        Watch *watch = &mover->watches[i];

        if (watch->node == entry->id) {
            *watch = watch->heartbeat == entry->heartbeat ? *watch : fresh;
            return clock_steady() < watch->lease_end;
        }
    }
    ARENA_PUSH(&mover->watch_arena, mover->watches, mover->watch_count, fresh);
    return true;
}

static bool start_lane(Mover *mover, const Share *share)
{
    for (size_t i = 0; i < mover->settings->jobs; i++) {
        Lane *lane = &mover->lanes[i];

        if (!lane->busy) {
            arena_rewind(&lane->arena);
            lane->mover = mover;
            lane->busy = true;
            lane->orders = mover->move.orders;
            lane->errand = move_errand(&mover->move);
            lane->share = share_copy(share, &lane->arena);
            task_start(&lane->task, run_lane, lane);
            return true;
        }
    }
    return false;
}

static Status read_roster_if_needed(Mover *mover, const Shares *shares, Roster *roster,
                                    Error *error)
{
    *roster = (Roster){0};
    for (size_t i = 0; i < shares->count; i++) {
        const Share *share = &shares->items[i];

        if (share->owner != 0 && share->owner != mover->table->node->entry.id) {
            return roster_read(mover->table->store, &mover->turn_arena, roster, error);
        }
    }
    return STATUS_OK;
}

/* Each worker starts at another place, so that few reach for the same share. */
static Status hand_out(Mover *mover, const Shares *shares, Error *error)
{
    int64_t own_id = mover->table->node->entry.id;
    size_t ours = 0;
    size_t theirs = 0;
    Roster roster;

    TRY(read_roster_if_needed(mover, shares, &roster, error));
    for (size_t i = 0; i < shares->count; i++) {
        const Share *share = &shares->items[((size_t)own_id + i) % shares->count];
        const RosterEntry *owner = roster_find(roster, share->owner);

        if (is_in_a_lane(mover, share)) {
            ours++;
        } else if (owner != NULL && owner->id != own_id && is_alive(mover, owner)) {
            theirs++;
        } else if (!share->done) {
            ours += start_lane(mover, share);
        }
    }
    mover->crew.pace.rate =
        (double)mover->move.max_rate * (double)ours / (double)MAX_OF(ours + theirs, 1);
    pace_heed_traffic(&mover->crew.pace, clock_steady(), metrics_requests_served(),
                      MAX_OF(ours, 1));
    return STATUS_OK;
}

static Status work_errand(Mover *mover, const Helm *helm, bool *stepped, Error *error)
{
    Store *store = mover->table->store;
    Move *move = &mover->move;
    Shares shares;

    TRY(shares_read(store, move, &mover->turn_arena, &shares, error));
    if (mover->settings->listen != NULL) {
        mover->settings->listen(move, &shares);
    }
    *stepped = shares.done_count == shares.count ||
               (move_errand(move) == ERRAND_VERIFY && shares.findings.differing > 0);
    if (*stepped) {
        return steer_past_errand(helm, &shares.findings, error);
    }

    int64_t progress = (int64_t)(shares.findings.size.rows + shares.done_count);
    if (move->waiting != NULL && mover->last_progress >= 0 && progress > mover->last_progress) {
        mover->told.message[0] = '\0';
        record_wait(mover, "");
    }
    mover->last_progress = progress;
    return hand_out(mover, &shares, error);
}

/* The lanes belong to one step of the move, and so does what the pace has learnt. */
static Status follow_step(Mover *mover, Error *error)
{
    Store *store = mover->table->store;

    if (mover->step != mover->move.orders.step) {
        status_ignore(collect_lanes(mover, true, error)); /* their work no longer matters */
        mover->step = mover->move.orders.step;
        mover->last_progress = -1;
        mover->crew.pace = (Pace){.setbacks = store_setbacks(store)};
    }
    return collect_lanes(mover, mover->move.paused, error);
}

static Status follow_schema(Mover *mover, Error *error)
{
    Table *fresh;

    TRY(node_hold_lease(mover->table->node, error));
    TRY(table_catch_up(mover->table, error));
    if (!mover->table->is_outdated) {
        return STATUS_OK;
    }
    status_ignore(collect_lanes(mover, true, error)); /* they may have named a dropped column */
    TRY(table_open(mover->table->node, mover->table->name, &fresh, error));
    table_close(mover->reopened);
    mover->table = mover->crew.table = mover->reopened = fresh;
    return STATUS_OK;
}

/* A column is dropped from the backing tables before any node hears of it. */
static bool was_altered(Mover *mover)
{
    Error unused;

    return store_is_cluster(mover->table->store) && mover->move.id != 0 &&
           origin_follow(mover->table, &unused) == STATUS_OK && mover->table->is_outdated;
}

static Status take_turn(Mover *mover, bool *stepped, Error *error)
{
    Course course;

    arena_rewind(&mover->turn_arena);
    mover->lane_has_ended = false;
    TRY(follow_schema(mover, error));

    Helm helm = {mover->table, &mover->move, &mover->turn_arena, tell_wait, mover};
    TRY(move_read(mover->table->store, mover->id, &mover->turn_arena, &mover->move, error));
    if (strcmp(mover->move.table_id, mover->table->definition.id) != 0) {
        return FAIL(error, "its table was dropped, and another has taken the name");
    }
    TRY(follow_step(mover, error));
    TRY(steer_move(&helm, &course, error));

    *stepped = course == COURSE_ON;
    if (course == COURSE_IDLE) {
        mover->finished =
            move_is_at_rest(&mover->move) || (mover->move.paused && mover->settings->leaves_paused);
    }
    return course == COURSE_ERRAND ? work_errand(mover, &helm, stepped, error) : STATUS_OK;
}

static Status take_turns(Mover *mover, Error *error)
{
    enum { CONFLICT_PAUSE = 10 };

    while (!mover->finished && !mover->table->node->is_stopping) {
        bool stepped = false;
        Status status = take_turn(mover, &stepped, error);

        if (status == STATUS_WAIT) {
            tell_wait(mover, error->message);
            fiber_sleep(RETRY_PAUSE);
        } else if (status == STATUS_CONFLICT ||
                   (status != STATUS_OK &&
                    (mover->table->node->is_stopping || was_altered(mover)))) {
            fiber_sleep(CONFLICT_PAUSE);
        } else if (status != STATUS_OK) {
            record_wait(mover, arena_printf(&mover->turn_arena, "stopped: %s", error->message));
            return status;
        } else if (!stepped && !mover->finished && !mover->lane_has_ended) {
            signal_await(&mover->woken, clock_after(POLL_PERIOD));
        }
    }
    return STATUS_OK;
}

Status mover_run(Table *table, int64_t id, const MoverSettings *settings, Arena *arena, Move *move,
                 Error *error)
{
    Mover mover = {
        .table = table,
        .id = id,
        .settings = settings,
        .crew = {.table = table, .largest_page = settings->largest_page},
        .step = -1,
        .lanes = memory_new(settings->jobs, sizeof(Lane)),
    };
    Status status = take_turns(&mover, error);
    Error unused;

    status_ignore(collect_lanes(&mover, true, &unused)); /* any worker can take their shares up */
    for (size_t i = 0; i < settings->jobs; i++) {
        arena_destroy(&mover.lanes[i].arena);
    }
    free(mover.lanes);
    table_close(mover.reopened);
    arena_destroy(&mover.turn_arena);
    arena_destroy(&mover.watch_arena);
    TRY_IN(status, error, "move %" PRId64, id);
    return move_read(table->store, id, arena, move, error);
}
