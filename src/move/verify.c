/*
 * The target is read before the source, and a write goes to the source first, so whatever only the
 * target has is truly extra or is being deleted. Both readings are one request, and mending is a
 * later one: it never acts on readings from a broken lease, or from after the mirroring ended.
 * Each remedy carries the write time of what it mends, so it can be late and hide nothing newer.
 *
 * Rows that differ are read again, and only those. After a few rounds a barrier waits out every
 * write that was under way. A key that is extra even then is deleted; anything else that lasts
 * through all rounds is reported.
 */
#include "move/verify.h"

#include "move/copy.h"
#include "move/difference.h"
#include "runtime/fault.h"
#include "table/barrier.h"
#include "table/tenants.h"
#include "table/thaw.h"

#include <xxhash.h>

enum { ROUNDS = 7, BARRIER_ROUND = 3, FIRST_PAUSE = 5, SOURCE_SLACK_DIVISOR = 4 };

typedef struct Suspect {
    Row source; /* at least one of the two is not NULL */
    Row target;
    Difference difference;
    int64_t newest_extra; /* the write time of its newest extra atom, when it was first seen */
} Suspect;

typedef struct Verification {
    Leg *leg;
    Scrutiny scrutiny;
    Route route;
    const Passage *passage;
    Millis began_at; /* the reading of both sides */
    Millis read_at;
    int64_t first_seen;
    int round;
    Suspect *suspects;
    size_t suspect_count;
    Suspect *reread;
} Verification;

static Row key_of(const Suspect *suspect)
{
    return suspect->source != NULL ? suspect->source : suspect->target;
}

static Status find_passage(Verification *verification, Error *error)
{
    Scrutiny scrutiny = verification->scrutiny;
    Stage latest =
        scrutiny.remedy == REMEDY_FULL && !scrutiny.is_switched ? STAGE_SHADOWED : STAGE_SWITCHED;

    return leg_find_passage(verification->leg, STAGE_MIRRORED, latest, &verification->route,
                            &verification->passage, error);
}

/* A bare key that has the table's key TTL in place of its own may outlive the source's. */
static bool has_only_key_ttl(const Leg *leg, Row target)
{
    const Table *table = leg->table;

    return target != NULL && table->definition.key_ttl > 0 &&
           atoms_of(table->store, table->schema, target, leg->arena).count == 0;
}

static Suspect examine(const Verification *verification, Row source, Row target)
{
    const Leg *leg = verification->leg;
    bool only_behind = verification->scrutiny.only_behind ||
                       (source == NULL && verification->scrutiny.remedy != REMEDY_FULL &&
                        has_only_key_ttl(leg, target));
    Difference difference = difference_of(leg->table, source, target, only_behind,
                                          clock_steady() - verification->began_at, leg->arena);

    return (Suspect){source, target, difference, atoms_newest(difference.extra)};
}

static uint64_t hash_row(const Leg *leg, Row row)
{
    uint64_t hash = 0;

    for (size_t i = 0; row != NULL && i < schema_row_size(leg->table->schema); i++) {
        hash = XXH3_64bits_withSeed(row[i].data, row[i].size, hash + cell_has_value(row[i]));
    }
    return hash;
}

/* A difference that is let pass, as of a cell that is about to expire, is left out of both. */
static void add_to_sums(Leg *leg, const Suspect *suspect)
{
    uint64_t source = hash_row(leg, suspect->source);
    uint64_t target = hash_row(leg, suspect->target);

    if (source == target || suspect->difference.print_count > 0) {
        leg->findings.source_sum += source;
        leg->findings.target_sum += target;
    }
}

/* NULL stands after every key. */
static int compare_keys(const Leg *leg, Row left, Row right)
{
    const Schema *schema = leg->table->schema;
    size_t count = schema->clustering_count;

    if (left == NULL || right == NULL) {
        return (left == NULL) - (right == NULL);
    }
    if (cells_equal(left, right, count)) {
        return 0;
    }
    return bytes_compare(key_bound(schema, left, count, false, leg->arena).order,
                         key_bound(schema, right, count, false, leg->arena).order);
}

static void compare_pages(Verification *verification, const Rows *source, const Rows *target)
{
    Leg *leg = verification->leg;
    size_t ours = 0;
    size_t theirs = 0;

    /* Target rows past the end of a full source page are left for the next leg. */
    while (ours < source->count || (theirs < target->count && source->last == NULL)) {
        Row source_row = ours < source->count ? source->rows[ours] : NULL;
        Row target_row = theirs < target->count ? target->rows[theirs] : NULL;
        int order = compare_keys(leg, source_row, target_row);
        Suspect suspect =
            examine(verification, order <= 0 ? source_row : NULL, order >= 0 ? target_row : NULL);

        if (suspect.difference.print_count > 0) {
            ARENA_PUSH(leg->arena, verification->suspects, verification->suspect_count, suspect);
        } else {
            add_to_sums(leg, &suspect);
        }
        ours += order <= 0;
        theirs += order >= 0;
    }
}

static Status read_both(const Verification *verification, KeyRange range, size_t wanted,
                        Rows *source, Rows *target, Error *error)
{
    const Leg *leg = verification->leg;
    const Schema *schema = leg->table->schema;
    const Passage *passage = verification->passage;

    TRY(leg_read(leg, passage->target, range, wanted, CONSISTENCY_ALL, target, error));
    FAULT_POINT("verify.between_sides", error);
    if (target->last != NULL) {
        range.end = key_bound(schema, target->last, schema->clustering_count, true, leg->arena);
    }
    return leg_read(leg, passage->source, range, wanted + wanted / SOURCE_SLACK_DIVISOR + 1,
                    CONSISTENCY_ALL, source, error);
}

static Status read_page(void *argument, Error *error)
{
    Verification *verification = argument;
    Leg *leg = verification->leg;
    Rows source;
    Rows target;

    verification->suspects = NULL;
    verification->suspect_count = 0;
    verification->first_seen = clock_write_time();
    TRY(find_passage(verification, error));
    verification->began_at = clock_steady();
    TRY(read_both(verification, leg->range, leg->wanted, &source, &target, error));
    verification->read_at = clock_steady();

    leg->findings = (Findings){.size = {source.count, source.bytes}};
    compare_pages(verification, &source, &target);
    leg->last = source.last != NULL ? source.last : target.last;
    return STATUS_OK;
}

static Status reread_suspect(void *argument, size_t index, Error *error)
{
    Verification *verification = argument;
    const Suspect *earlier = &verification->suspects[index];
    const Schema *schema = verification->leg->table->schema;
    KeyRange row = key_range_of_prefix(schema, key_of(earlier), schema->clustering_count,
                                       verification->leg->arena);
    Suspect *suspect = &verification->reread[index];
    Rows source;
    Rows target;

    TRY(read_both(verification, row, 1, &source, &target, error));
    *suspect = examine(verification, source.count > 0 ? source.rows[0] : NULL,
                       target.count > 0 ? target.rows[0] : NULL);
    suspect->newest_extra = earlier->newest_extra;
    difference_intersect(&suspect->difference, &earlier->difference);
    return STATUS_OK;
}

static Status reread_suspects(void *argument, Error *error)
{
    Verification *verification = argument;
    const Leg *leg = verification->leg;

    verification->reread = ARENA_ARRAY(leg->arena, Suspect, verification->suspect_count);
    verification->began_at = verification->read_at = clock_steady();
    TRY(find_passage(verification, error));
    return tasks_run(verification->suspect_count, leg->table->store->parallelism, reread_suspect,
                     verification, error);
}

static Status recheck(Verification *verification, Error *error)
{
    Table *table = verification->leg->table;
    size_t kept = 0;

    fiber_sleep(FIRST_PAUSE << verification->round);
    if (verification->round == BARRIER_ROUND) {
        TRY(barrier_pass(table->node, (News){0}, error));
    }
    TRY(table_run(table, reread_suspects, verification, error));
    for (size_t i = 0; i < verification->suspect_count; i++) {
        if (verification->reread[i].difference.print_count > 0) {
            verification->suspects[kept++] = verification->reread[i];
        } else {
            add_to_sums(verification->leg, &verification->reread[i]);
        }
    }
    verification->suspect_count = kept;
    return STATUS_OK;
}

static Status delete_extra(void *argument, size_t index, Error *error)
{
    const Verification *verification = argument;
    const Leg *leg = verification->leg;
    const Suspect *suspect = &verification->suspects[index];
    Atoms extra = suspect->difference.extra;
    Amendment *deletes = ARENA_ARRAY(leg->arena, Amendment, extra.count);
    Store *store = leg->table->store;
    Slice row;

    if (!table_row_slice(leg->table, leg->tenant, verification->passage->target, key_of(suspect),
                         leg->arena, &row)) {
        return STATUS_OK;
    }
    TRY(thaw_wherever(leg->table, leg->tenant, verification->passage->target,
                      &(Row){key_of(suspect)}, 1, error));
    for (size_t i = 0; i < extra.count; i++) {
        Atom atom = {extra.items[i].column, extra.items[i].element, CELL_NULL,
                     extra.items[i].written, TTL_NONE};

        deletes[i] = (Amendment){row.partition, suspect->target, atom};
    }
    if (extra.count > 0) {
        return store->operations->amend(store, row.relation, deletes, extra.count,
                                        CONSISTENCY_QUORUM, error);
    }
    if (!suspect->difference.row_is_extra || verification->round <= BARRIER_ROUND) {
        return STATUS_OK;
    }

    /* The marker's time is unknown. That of the cells hides the least, so it is tried first. */
    bool is_first_try = verification->round == BARRIER_ROUND + 1;
    int64_t timestamp = is_first_try && suspect->newest_extra != INT64_MIN
                            ? suspect->newest_extra
                            : verification->first_seen;

    return store->operations->erase(store, &row, 1, timestamp, CONSISTENCY_QUORUM, error);
}

static Status mend(void *argument, Error *error)
{
    Verification *verification = argument;
    const Leg *leg = verification->leg;
    Rows behind = {0};

    TRY(find_passage(verification, error));
    FAULT_POINT("verify.before_mending", error);
    for (size_t i = 0; i < verification->suspect_count; i++) {
        if (verification->suspects[i].difference.target_is_behind) {
            ARENA_PUSH(leg->arena, behind.rows, behind.count, verification->suspects[i].source);
        }
    }
    if (behind.count > 0) {
        TRY(copy_rows(leg, &verification->route, verification->passage, &behind,
                      verification->read_at, error));
    }
    if (verification->scrutiny.remedy != REMEDY_FULL) {
        return STATUS_OK;
    }
    return tasks_run(verification->suspect_count, leg->table->store->parallelism, delete_extra,
                     verification, error);
}

static const char *describe(const Suspect *suspect)
{
    if (suspect->source == NULL) {
        return "is only in the target";
    }
    return suspect->target == NULL ? "is only in the source"
                                   : "has other values, write times or TTLs";
}

Status verify_leg(Leg *leg, Scrutiny scrutiny, Error *error)
{
    Verification verification = {.leg = leg, .scrutiny = scrutiny};

    TRY(table_run(leg->table, read_page, &verification, error));
    size_t seen = verification.suspect_count;

    for (; verification.round < ROUNDS && verification.suspect_count > 0; verification.round++) {
        if (scrutiny.remedy != REMEDY_NONE) {
            TRY(table_run(leg->table, mend, &verification, error));
        }
        TRY(recheck(&verification, error));
    }
    if (scrutiny.remedy != REMEDY_NONE) {
        leg->findings.mended = seen - verification.suspect_count;
    }
    for (size_t i = 0; i < verification.suspect_count; i++) {
        const Suspect *suspect = &verification.suspects[i];
        const char *row = tenant_show_row(leg->table, leg->tenant, key_of(suspect), leg->arena);

        add_to_sums(leg, suspect);
        findings_add_differing(&leg->findings, row, describe(suspect));
    }
    return STATUS_OK;
}

Status verify_range(Table *table, const Cell *tenant, int64_t generation, KeyRange range,
                    Scrutiny scrutiny, Findings *findings, Error *error)
{
    Arena arenas[2] = {0}; /* one holds the key to go on from */
    Leg leg = {table, tenant, generation, range, FIRST_LEG_ROWS};
    Status status;

    for (size_t turn = 0;; turn++) {
        leg.arena = &arenas[turn % 2];
        arena_rewind(leg.arena);
        status = verify_leg(&leg, scrutiny, error);
        if (status != STATUS_OK) {
            break;
        }
        findings_add(findings, &leg.findings);
        if (leg.last == NULL) {
            break;
        }
        leg.wanted = leg_next_size(table, leg.findings.size);
        leg.range = key_range_past(table->schema, range, leg.last, false, leg.arena);
    }
    arena_destroy(&arenas[0]);
    arena_destroy(&arenas[1]);
    return status;
}
