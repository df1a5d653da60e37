/*
 * A meter keeps no tenant's name. Writes turn one of a fixed number of wheels, picked by a hash of
 * their tenant and bucket, and one turn is a 200th of the target. The write that completes a turn
 * stands for all of it, and becomes a notice. Wheels start at random places, so the sums are right
 * on average even for buckets that share one, and a busy bucket's are right to within a turn. A
 * small tenant seldom causes a notice at all.
 */
#include "table/meter.h"

#include "runtime/calendar.h"
#include "runtime/random.h"
#include "table/registry.h"

#include <math.h>
#include <xxhash.h>

enum {
    WHEEL_COUNT = 16384,
    TURNS_PER_TARGET = 200,
    POSTING_DELAY = 250,
    NOTICES_PER_POST = 256,
    MOST_WAITING_NOTICES = 4096, /* further ones are dropped */
    MOST_WAITING_BYTES = 4 * MIB,
    REMEMBERED_TELLINGS = 256,
    SILENCE = 5000, /* before the same read or delete is told of again */
};

/* Without this much play, buckets that share a wheel and take turns could have one get it all. */
static const double wheel_play = 0.1;

typedef struct Outbox {
    Arena arena;
    Notices notices;
    uint64_t *hashes; /* of each notice's kind, tenant and bucket */
    size_t bytes;
} Outbox;

struct Meter {
    Store *store;
    MeterSettings settings;
    uint64_t chance;
    float wheels[WHEEL_COUNT];
    struct {
        uint64_t hash;
        Millis silent_until;
    } told[REMEMBERED_TELLINGS];
    Outbox outbox;
    Task poster;
    Signal hurried;
    bool is_in_a_hurry;
};

/* From 0 to 1. */
static double draw(Meter *meter)
{
    meter->chance++;
    return ldexp((double)XXH3_64bits(&meter->chance, sizeof meter->chance), -64);
}

Meter *meter_new(Store *store, MeterSettings settings)
{
    if (settings.counting == COUNT_NOTHING) {
        return NULL;
    }

    Meter *meter = memory_new(1, sizeof *meter);

    meter->store = store;
    meter->settings = settings;
    meter->chance = (uint64_t)random_positive();
    for (size_t i = 0; i < WHEEL_COUNT; i++) {
        meter->wheels[i] = (float)draw(meter);
    }
    return meter;
}

/* What cannot be posted is dropped: the autopilot counts a bucket itself before it acts. */
static Status post_notices(void *argument, Error *error)
{
    Meter *meter = argument;

    while (meter->outbox.notices.count > 0) {
        if (!meter->is_in_a_hurry) {
            signal_await(&meter->hurried, clock_after(POSTING_DELAY));
        }

        Outbox taken = meter->outbox;

        meter->outbox = (Outbox){0};
        meter->is_in_a_hurry = false;
        status_ignore(notices_post(meter->store, taken.notices, error));
        if (meter->settings.counting == COUNT_AS_LOADED) {
            status_ignore(notices_trim(meter->store, error));
        }
        arena_destroy(&taken.arena);
    }
    return STATUS_OK;
}

static void hurry(Meter *meter)
{
    meter->is_in_a_hurry = true;
    signal_wake(&meter->hurried);
}

void meter_flush(Meter *meter)
{
    Error unused;

    if (meter != NULL && meter->poster.running) {
        hurry(meter);
        status_ignore(task_await(&meter->poster, &unused)); /* it never fails */
    }
}

void meter_free(Meter *meter)
{
    meter_flush(meter);
    free(meter);
}

static uint64_t hash_of(const Table *table, const Cell *tenant, const Bucket *bucket)
{
    uint64_t hash = table->seed + (uint64_t)bucket->span.from + (uint64_t)bucket->generation;

    for (size_t i = 0; i < table->schema->partition_count; i++) {
        hash = XXH3_64bits_withSeed(tenant[i].data, tenant[i].size, hash);
    }
    return hash;
}

static void sign(Notice *notice, const Table *table, const Cell *tenant, Arena *arena)
{
    notice->table_id = arena_copy(arena, bytes_of_string(table->definition.id));
    notice->key = registry_key(table, tenant, arena);
    notice->noticed_at = clock_wall_millis();
}

static bool join_waiting(Outbox *outbox, const Notice *notice, uint64_t hash)
{
    for (size_t i = outbox->notices.count; i > 0; i--) {
        Notice *waiting = &outbox->notices.items[i - 1];

        if (outbox->hashes[i - 1] == hash && waiting->kind == notice->kind) {
            size_add(&waiting->size, notice->size);
            waiting->tombstones += notice->tombstones;
            waiting->span = span_cover(waiting->span, notice->span);
            return true;
        }
    }
    return false;
}

static void add_notice(Meter *meter, const Table *table, const Cell *tenant, Notice notice,
                       uint64_t hash)
{
    Outbox *outbox = &meter->outbox;
    size_t hash_count = outbox->notices.count;

    if ((notice.kind < NOTICE_READ && join_waiting(outbox, &notice, hash)) ||
        hash_count == MOST_WAITING_NOTICES || outbox->bytes > MOST_WAITING_BYTES) {
        return;
    }
    sign(&notice, table, tenant, &outbox->arena);
    outbox->bytes += notice.key.size;
    ARENA_PUSH(&outbox->arena, outbox->hashes, hash_count, hash);
    ARENA_PUSH(&outbox->arena, outbox->notices.items, outbox->notices.count, notice);
    if (outbox->notices.count >= NOTICES_PER_POST) {
        hurry(meter);
    }
    if (!meter->poster.running) {
        task_start(&meter->poster, post_notices, meter);
    }
}

static bool is_delete(const Write *write)
{
    return write->operation != NULL && write->operation->kind >= OPERATION_CLEAR;
}

/* Of the deletes, or of the rest. */
static Size size_of_rows(const Table *table, const Write *rows, size_t count, bool of_deletes)
{
    Size size = {0};

    for (size_t i = 0; i < count; i++) {
        const Write *write = &rows[i];
        const Operation *operation = write->operation;

        if (is_delete(write) != of_deletes) {
            continue;
        }
        size_add(&size, (Size){1, cells_size(write->row, schema_row_size(table->schema))});
        if (operation != NULL) {
            const Clause *clause = &operation->clause;

            size.bytes += clause->text.size + cells_size(clause->values, clause->value_count);
        }
    }
    return size;
}

/* Gives what the rows stand for, which is mostly nothing. */
static Size turn_wheel(Meter *meter, uint64_t hash, Size size, Size target)
{
    float *wheel = &meter->wheels[hash % WHEEL_COUNT];
    Size turn = {MAX_OF(target.rows / TURNS_PER_TARGET, 1),
                 MAX_OF(target.bytes / TURNS_PER_TARGET, 1)};
    double turns = size_share(size, turn);

    if (turns >= 1) {
        return size;
    }
    *wheel += (float)turns;
    if (*wheel < 1 || turns == 0) {
        return (Size){0};
    }
    *wheel -= (float)(1 + wheel_play * (2 * draw(meter) - 1));
    return size_scale(size, 1 / turns);
}

/* The database's limit on tombstones does not grow with the target. */
static Size turn_for_tombstones(Meter *meter, const Table *table, uint64_t hash, Size size)
{
    Size target = table->definition.target;

    target.rows = MIN_OF(target.rows, MOST_TOMBSTONES);
    return turn_wheel(meter, hash + 1, size, target);
}

void meter_count_rows(Meter *meter, const Table *table, const Bucket *bucket, const Write *rows,
                      size_t count, bool are_copies)
{
    if (meter == NULL || bucket->home == HOME_PLAIN) {
        return;
    }

    uint64_t hash = hash_of(table, rows->partition, bucket);
    Size size =
        turn_wheel(meter, hash, size_of_rows(table, rows, count, false), table->definition.target);
    Size deleted = turn_for_tombstones(meter, table, hash, size_of_rows(table, rows, count, true));

    size.rows += deleted.rows;
    if (size.rows == 0) {
        return;
    }

    Notice notice = {NOTICE_LOADED, .bucket = *bucket, .size = size, .span = SPAN_NONE,
                     .tombstones = deleted.rows};

    for (size_t i = 0; i < count; i++) {
        Instant instant = table_instant_of(table, rows[i].row);

        notice.span = span_cover(notice.span, span_of_instant(instant));
    }
    if (!are_copies && meter->settings.counting == COUNT_AS_SERVED) {
        notice.kind = notice_kind_of(notice.span, clock_wall_millis());
    }
    add_notice(meter, table, rows->partition, notice, hash);
}

static bool may_tell_again(Meter *meter, uint64_t hash)
{
    size_t slot = hash % REMEMBERED_TELLINGS;

    if (meter->told[slot].hash == hash && clock_steady() < meter->told[slot].silent_until) {
        return false;
    }
    meter->told[slot].hash = hash;
    meter->told[slot].silent_until = clock_after(SILENCE);
    return true;
}

static bool send_by_courier(Courier courier, const Table *table, const Cell *tenant, Notice notice)
{
    Arena arena = {0};

    sign(&notice, table, tenant, &arena);

    bool is_taken = courier.carry(courier.context, &notice);

    arena_destroy(&arena);
    return is_taken;
}

void meter_count_scan(Meter *meter, const Table *table, const Cell *tenant, const Bucket *bucket,
                      Size before, Size after)
{
    if (meter == NULL || bucket->home == HOME_PLAIN) {
        return;
    }

    Size wide = meter->settings.wide_read;
    Size target = table->definition.target;
    Size threshold = size_scale((Size){wide.rows != 0 ? wide.rows : target.rows,
                                       wide.bytes != 0 ? wide.bytes : target.bytes},
                                bucket->cut.shards);

    if (size_fits(after, threshold) || !size_fits(before, threshold)) {
        return;
    }

    Notice notice = {NOTICE_READ, .bucket = *bucket, .size = after, .span = bucket->span};
    Courier courier = meter->settings.courier;
    uint64_t hash = hash_of(table, tenant, bucket);

    if (may_tell_again(meter, hash) &&
        (courier.carry == NULL || !send_by_courier(courier, table, tenant, notice))) {
        add_notice(meter, table, tenant, notice, hash);
    }
}

/* A range has one at each end. One that is open at an end replaces those before it. */
static uint64_t count_range_tombstones(Meter *meter, const Table *table, uint64_t hash, Span span)
{
    if (meter->settings.counting != COUNT_AS_SERVED || !store_is_cluster(meter->store) ||
        span_is_empty(span) || span.from == INSTANT_FIRST || span.to == INSTANT_END) {
        return 0;
    }
    return turn_for_tombstones(meter, table, hash, (Size){2}).rows;
}

/* Applications that trim with each write would otherwise cause a notice each time. */
void meter_count_delete(Meter *meter, const Table *table, const Cell *tenant, Span span)
{
    if (meter == NULL) {
        return;
    }

    Notice notice = {NOTICE_DELETED, .bucket = {SPAN_ALL, {WIDTH_YEAR, 1}}, .span = span};
    uint64_t hash = hash_of(table, tenant, &notice.bucket) + NOTICE_DELETED;

    notice.size.rows = notice.tombstones = count_range_tombstones(meter, table, hash, span);
    if (notice.tombstones > 0 ||
        ((Int128)span.to - span.from >= MILLIS_PER_MINUTE && may_tell_again(meter, hash))) {
        add_notice(meter, table, tenant, notice, hash);
    }
}
