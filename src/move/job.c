#include "move/job.h"

#include "move/copy.h"
#include "move/pack.h"
#include "move/plan.h"
#include "move/repair.h"
#include "move/retire.h"
#include "move/verify.h"
#include "runtime/fault.h"
#include "table/archives.h"
#include "table/bounds.h"
#include "table/router.h"
#include "table/strays.h"
#include "table/tenants.h"

enum { PAGE_GROWTH = 8, PAGE_BYTES = MIB, CHECKPOINT_PERIOD = 500 };

typedef struct Job {
    Crew *crew;
    Table *table;
    const Orders *orders;
    Errand errand;
    Share share; /* its checkpoint borrows from the buffers */
    Buffer tenant_key;
    Buffer after;
    Buffer packed_planner;
    Buffer draft;
    Planner planner;
    Arena arena; /* of one page */
    size_t page_rows;
    Millis saved_at;
    uint64_t saved_rows;
    bool has_saved_a_page;
} Job;

static Bytes keep_in(Buffer *buffer, Bytes bytes)
{
    buffer->size = 0;
    buffer_add(buffer, bytes);
    return buffer_bytes(buffer);
}

static Status save(Job *job, Error *error)
{
    Share *share = &job->share;
    Millis passed = clock_steady() - job->saved_at;

    job->packed_planner.size = 0;
    if (job->errand == ERRAND_PLAN && !share->checkpoint.finished && job->planner.total.rows > 0) {
        planner_pack(&job->planner, &job->packed_planner);
    }
    share->checkpoint.planner = buffer_bytes(&job->packed_planner);
    share->rate = (share->findings.size.rows - job->saved_rows) * 1000 / MAX_OF(passed, 1);
    job->saved_rows = share->findings.size.rows;
    job->saved_at += passed;

    FAULT_POINT("job.before_checkpoint", error);
    TRY(share_write(job->table->store, job->orders, share, error));
    FAULT_POINT("job.checkpointed", error);
    return STATUS_OK;
}

/* Between two pages: rests, records the checkpoint if that is due, and stops if it must. */
static Status take_breath(Job *job, Millis rest, Error *error)
{
    Crew *crew = job->crew;
    bool is_first_page = !job->has_saved_a_page && !job->share.checkpoint.finished;

    if (rest > 0 && !crew->stopping) {
        signal_await(&crew->woken, clock_after(rest));
    }
    fiber_share();
    if (crew->stopping) {
        job->share.owner = 0;
        TRY(save(job, error));
        return CONFLICT(error, "the work was stopped");
    }
    if (is_first_page || clock_steady() >= job->saved_at + CHECKPOINT_PERIOD) {
        job->has_saved_a_page |= is_first_page;
        return save(job, error);
    }
    return STATUS_OK;
}

static Status run_leg(Job *job, Leg *leg, Error *error)
{
    switch (job->errand) {
    case ERRAND_PLAN:
        return plan_leg(leg, &job->planner, error);
    case ERRAND_COPY:
        return job->orders->kind == MOVE_ARCHIVE ? pack_leg(leg, job->orders->place, error)
                                                 : copy_leg(leg, error);
    case ERRAND_VERIFY:
    case ERRAND_CHECK:
    case ERRAND_MEND:
        return verify_leg(leg, repair_scrutiny(job->orders, job->errand), error);
    default:
        return retire_leg(leg, job->orders->checked_at, error);
    }
}

static Status find_range_left(Job *job, KeyRange *range, Error *error)
{
    const Schema *schema = job->table->schema;
    Reader reader = reader_of(arena_copy(&job->arena, job->share.checkpoint.after));

    *range = bounds_of_span(job->table, job->share.span, &job->arena);
    if (reader.rest.size == 0) {
        return STATUS_OK;
    }

    Row after = cells_unpack(&reader, &job->arena, schema->clustering_count);
    if (!reader_done(&reader)) {
        return CONTROL_DAMAGED(error, "a move's checkpoint");
    }
    *range = key_range_past(schema, *range, after, false, &job->arena);
    return STATUS_OK;
}

/* An object counts only if its checkpoint was accepted, so one from a worker that slept never does.
 */
static Status enter_object(Job *job, const Cell *tenant, Bytes draft, Error *error)
{
    job->share.checkpoint.draft = keep_in(&job->draft, draft);

    Status status = save(job, error);

    if (status == STATUS_CONFLICT) {
        /* The move may have ended, and its rows have been erased since. */
        TRY(strays_remove(job->table, tenant, error));
        return CONTROL_CONFLICT(error);
    }
    TRY(status);
    FAULT_POINT("archive.before_record", error);
    return archives_enter(job->table, draft, error);
}

static Status work_page(Job *job, const Cell *tenant, bool *more, Millis *rest, Error *error)
{
    Crew *crew = job->crew;
    Store *store = job->table->store;
    Leg leg = {job->table, tenant, job->orders->generation, .arena = &job->arena};
    Millis began = clock_steady();

    arena_rewind(&job->arena);
    leg.wanted = pace_page_size(&crew->pace, MIN_OF(job->page_rows, crew->largest_page));
    TRY(find_range_left(job, &leg.range, error));
    TRY(run_leg(job, &leg, error));

    Size size = leg.findings.size;
    size_t fitting = page_size_for(job->table, size.rows, size.bytes, PAGE_BYTES);

    job->page_rows = MIN_OF(fitting, leg.last != NULL ? leg.wanted * PAGE_GROWTH : job->page_rows);
    findings_add(&job->share.findings, &leg.findings);
    *more = leg.last != NULL;
    if (*more) {
        job->after.size = 0;
        cells_pack(&job->after, leg.last, job->table->schema->clustering_count);
        job->share.checkpoint.after = buffer_bytes(&job->after);
    }
    *rest = pace_rest(&crew->pace, began, clock_steady(), size.rows, store_setbacks(store));
    return leg.draft.size > 0 ? enter_object(job, tenant, leg.draft, error) : STATUS_OK;
}

/* The checkpoint fixes the plan before it is applied, so that any worker applies the same one. */
static Status finish_plan(Job *job, const Cell *tenant, Error *error)
{
    Checkpoint *checkpoint = &job->share.checkpoint;
    Planner finished = {.goal = job->orders->goal};
    Status status = STATUS_OK;

    job->packed_planner.size = 0;
    planner_pack(&job->planner, &job->packed_planner);
    planner_unpack(&finished, buffer_bytes(&job->packed_planner));
    planner_finish(&finished);

    if (plan_needs_applying(job->table, job->orders, &finished)) {
        if (checkpoint->first_generation == 0) {
            status = state_reserve(job->table->store, COUNTER_GENERATIONS, finished.piece_count + 1,
                                   &checkpoint->first_generation, error);
            status = status == STATUS_OK ? save(job, error) : status;
        }
        if (status == STATUS_OK) {
            status = plan_apply(job->table, tenant, job->orders, &finished,
                                checkpoint->first_generation, error);
        }
    }
    planner_destroy(&finished);
    return status;
}

/* A tenant that has stretches is left to those. */
static Status prepare_tenant(Job *job, const Cell *tenant, bool *is_ours, Error *error)
{
    bool is_taken_whole = job->errand == ERRAND_PLAN || job->errand == ERRAND_RETIRE;
    Route route;

    arena_rewind(&job->arena);
    TRY(route_look_up(job->table, tenant, &job->arena, &route, error));
    const Passage *passage = route_passage(&route, job->orders->generation);

    if (passage == NULL) {
        return CONFLICT(error, "the move has gone on to another phase");
    }
    *is_ours =
        passage->source.count > 0 && (is_taken_whole || job->share.is_stretch || !passage->shared);
    if (job->errand == ERRAND_COPY &&
        route.entry_slot_count != route.slot_counts[route.slot_count_count - 1]) {
        return plan_open_slots(job->table, tenant, job->orders, error);
    }
    return STATUS_OK;
}

/* One row that cannot be mended is enough to end the attempt. */
static bool has_failed(const Job *job)
{
    return job->errand == ERRAND_VERIFY && job->share.findings.differing > 0;
}

/* Goes on from the checkpoint, which is this tenant's. */
static Status finish_tenant(Job *job, const Cell *tenant, Error *error)
{
    Checkpoint *checkpoint = &job->share.checkpoint;
    Millis rest = 0;
    bool more;

    TRY(prepare_tenant(job, tenant, &more, error));
    more &= checkpoint->first_generation == 0;
    while (more && !has_failed(job)) {
        TRY(work_page(job, tenant, &more, &rest, error));
        if (more) {
            TRY(take_breath(job, rest, error));
        }
    }
    if (job->errand == ERRAND_PLAN && job->planner.total.rows > 0) {
        TRY(finish_plan(job, tenant, error));
    }
    *checkpoint = (Checkpoint){checkpoint->tenant, .finished = true};
    return take_breath(job, rest, error);
}

static Status work_tenant(void *context, const Cell *tenant, Error *error)
{
    Job *job = context;
    Bytes key = keep_in(&job->tenant_key, registry_key(job->table, tenant, &job->arena));

    job->share.checkpoint = (Checkpoint){key};
    planner_destroy(&job->planner);
    job->planner = (Planner){.goal = job->orders->goal};
    return has_failed(job) ? STATUS_OK : finish_tenant(job, tenant, error);
}

/* `start` is the checkpoint that the share had, and lasts for the whole job. */
static Status work_share(Job *job, Checkpoint start, Arena *arena, Error *error)
{
    const Share *share = &job->share;
    bool on_every_replica =
        job->errand != ERRAND_PLAN && job->errand != ERRAND_COPY && job->errand != ERRAND_RETIRE;
    TenantRange range = tenants_range(share->range, job->orders->range_count,
                                      on_every_replica ? CONSISTENCY_ALL : CONSISTENCY_QUORUM);

    if (start.planner.size > 0 && !planner_unpack(&job->planner, start.planner)) {
        return CONTROL_DAMAGED(error, "a move's checkpoint");
    }
    job->share.owner = job->table->node->entry.id;
    TRY(save(job, error));

    if (start.draft.size > 0) {
        TRY(archives_enter(job->table, start.draft, error));
    }
    if (start.tenant.size > 0) {
        range.after = registry_tenant(job->table, start.tenant, arena);
        if (!start.finished) {
            TRY(finish_tenant(job, range.after, error));
        }
    }
    if (share->tenant.size == 0) {
        TRY(tenants_each(job->table, range, work_tenant, job, error));
    } else if (start.tenant.size == 0) {
        TRY(work_tenant(job, registry_tenant(job->table, share->tenant, arena), error));
    }
    job->share.done = true;
    job->share.owner = 0;
    return save(job, error);
}

Status job_run(Crew *crew, const Orders *orders, Errand errand, Share share, Error *error)
{
    Arena arena = {0};
    Job job = {
        .crew = crew,
        .table = crew->table,
        .orders = orders,
        .errand = errand,
        .share = share,
        .planner.goal = orders->goal,
        .page_rows = FIRST_LEG_ROWS,
        .saved_at = clock_steady(),
        .saved_rows = share.findings.size.rows,
    };
    Status status = work_share(&job, share.checkpoint, &arena, error);
    Error unused;

    /* Other workers would wait for this one for as long as it lives. */
    if (status == STATUS_FAILED || status == STATUS_MISUSE) {
        job.share.owner = 0;
        status_ignore(save(&job, &unused));
    }

    planner_destroy(&job.planner);
    buffer_destroy(&job.tenant_key);
    buffer_destroy(&job.after);
    buffer_destroy(&job.draft);
    buffer_destroy(&job.packed_planner);
    arena_destroy(&job.arena);
    arena_destroy(&arena);
    return status;
}
