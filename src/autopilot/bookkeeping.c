#include "autopilot/bookkeeping.h"

#include "autopilot/judge.h"
#include "autopilot/recount.h"
#include "autopilot/watchlist.h"
#include "table/router.h"
#include "table/row_limits.h"

enum { TENANTS_AT_ONCE = 8, SHORTEST_RECOUNT_PAUSE = 4000 };

/* A bucket is counted once when it is this full, as it may have rows that no meter saw. */
static const double first_count_share = 0.05;

typedef struct Books {
    Desk *desk;
    Notices *tenants; /* the notices of each */
    size_t tenant_count;
    Subjects urgent;
    Subjects others;
    Watchlist changed;
} Books;

typedef struct Account {
    Books *books;
    Table *table;
    Arena arena;
    Bytes key;
    const Cell *tenant;
    Route route;
    Size entries;
    Span deleted;
} Account;

static int compare_numbers(int64_t left, int64_t right)
{
    return (left > right) - (left < right);
}

static int compare_buckets(const Notice *left, const Notice *right)
{
    int order = (right->kind == NOTICE_DELETED) - (left->kind == NOTICE_DELETED);

    order = order != 0 ? order : compare_numbers(left->bucket.span.from, right->bucket.span.from);
    return order != 0 ? order : compare_numbers(left->bucket.generation, right->bucket.generation);
}

static int compare_notices(const void *first, const void *second)
{
    const Notice *left = first;
    const Notice *right = second;
    int order = bytes_compare(left->table_id, right->table_id);

    order = order != 0 ? order : bytes_compare(left->key, right->key);
    order = order != 0 ? order : compare_buckets(left, right);
    return order != 0 ? order : compare_numbers(left->noticed_at, right->noticed_at);
}

void bookkeeping_sort(Notices notices)
{
    if (notices.count > 0) {
        qsort(notices.items, notices.count, sizeof(Notice), compare_notices);
    }
}

static bool calls_for_count(const Usage *usage, const Notice *notice, Situation situation)
{
    if (notice->kind != NOTICE_READ) {
        return notice->kind != NOTICE_LOADED && usage->counted_at == 0 &&
               usage_fullness(usage, situation.target) >= first_count_share;
    }

    bool is_news =
        !size_fits(notice->size, usage->size) && usage_fullness(usage, situation.target) <= 1;

    return usage->counted_at < situation.now - (is_news ? SHORTEST_RECOUNT_PAUSE : MILLIS_PER_HOUR);
}

static void add_subject(Account *account, Matter matter, const Bucket *bucket, Measure measure)
{
    Books *books = account->books;
    Subjects *subjects = measure == MEASURE_CLOSE ? &books->urgent : &books->others;

    if (measure != MEASURE_NONE) {
        ARENA_PUSH(books->desk->arena, subjects->items, subjects->count,
                   ((Subject){matter, account->key, *bucket}));
    }
}

static Status enter_bucket(Account *account, Notices notices, Error *error)
{
    Books *books = account->books;
    Situation situation = desk_situation(books->desk);
    Bucket bucket = notices.items->bucket;
    Layout live = layout_of_bucket(account->route.layout, &bucket, &account->arena);
    bool must_count = false;
    Usage usage;

    if (live.count > 0) {
        bucket = segment_bucket_at(live.segments, live.segments->span.from);
    }
    TRY(ledger_read(account->table, account->key, &bucket, &usage, error));
    for (size_t i = 0; i < notices.count; i++) {
        const Notice *notice = &notices.items[i];

        usage_add(&usage, notice, situation.target);
        must_count |= calls_for_count(&usage, notice, situation);
        if (notice->kind != NOTICE_READ && bucket.home == HOME_BUCKETS) {
            size_add(&account->entries,
                     (Size){notice->size.rows - notice->tombstones, notice->size.bytes});
        }
    }
    if (must_count && live.count > 0) {
        TRY(recount_bucket(account->table, account->tenant, live, &usage, error));
    }
    TRY(ledger_write(account->table, account->key, &usage, error));
    watchlist_put(&books->changed, (Watched){account->key, usage}, books->desk->arena);

    Measure measure = usage_fullness(&usage, situation.target) > 1 ? MEASURE_SPLIT : MEASURE_NONE;

    if (live.count > 0) {
        measure = policy_judge(&usage, layout_span(live), situation).measure;
    }
    add_subject(account, MATTER_BUCKET, &bucket, measure);
    return STATUS_OK;
}

static Status forget_if_deleted(void *context, const Usage *usage, Error *error)
{
    const Account *account = context;

    if (!span_holds(account->deleted, usage->bucket.span)) {
        return STATUS_OK;
    }
    return ledger_remove(account->table, account->key, &usage->bucket, error);
}

/* The tombstones of a range are put down to the bucket where it ends. */
static Status enter_delete(Account *account, Notice notice, Error *error)
{
    account->deleted = notice.span;
    TRY(ledger_each(account->table, account->key, notice.span, NULL, forget_if_deleted, account,
                    error));
    if (notice.tombstones == 0 || span_is_empty(notice.span)) {
        return STATUS_OK;
    }

    Instant last = notice.span.to - 1;

    notice.kind = notice_kind_of(notice.span, notice.noticed_at);
    notice.bucket = segment_bucket_at(layout_segment_at(account->route.layout, last), last);
    notice.span = span_of_instant(last);
    if (notice.bucket.home == HOME_PLAIN || notice.bucket.home == HOME_ARCHIVE) {
        return STATUS_OK;
    }
    return enter_bucket(account, (Notices){&notice, 1}, error);
}

static Status enter_entries(Account *account, Error *error)
{
    const Route *route = &account->route;
    uint32_t slot_count = route->slot_counts[route->slot_count_count - 1];
    Dossier dossier;

    TRY(dossier_read(account->table, account->key, &dossier, error));
    if (dossier.slot_count != slot_count) {
        dossier.slot_count = slot_count;
        dossier.entries = (Size){0};
    }
    size_add(&dossier.entries, account->entries);
    add_subject(account, MATTER_SLOTS, &(Bucket){0},
                judge_slots(&dossier, account->table->definition.target).measure);
    return dossier_write(account->table, account->key, &dossier, error);
}

/* A notice may be of a generation that this node has not heard of yet, so none is passed over. */
static Status enter_account(Account *account, Notices notices, Error *error)
{
    Table *table = account->table;
    const Notice *end = notices.items + notices.count;

    account->tenant = registry_tenant(table, account->key, &account->arena);
    if (account->tenant == NULL ||
        limits_check_tenant(table->schema, account->tenant, error) != STATUS_OK) {
        return STATUS_OK;
    }
    TRY(route_look_up(table, account->tenant, &account->arena, &account->route, error));

    for (Notices run = {notices.items}; run.items < end; run.items += run.count) {
        run.count = 1;
        if (run.items->kind == NOTICE_DELETED) {
            TRY(enter_delete(account, *run.items, error));
            continue;
        }
        while (run.items + run.count < end &&
               compare_buckets(run.items, run.items + run.count) == 0) {
            run.count++;
        }
        TRY(enter_bucket(account, run, error));
    }
    if (table->definition.reference == NULL || account->entries.rows == 0) {
        return STATUS_OK;
    }
    return enter_entries(account, error);
}

/* One tenant's failure, such as a partition that cannot be read, must not hold the others up. */
static Status enter_tenant(void *argument, size_t index, Error *error)
{
    Books *books = argument;
    Notices notices = books->tenants[index];
    Account account = {books, books->desk->table, .key = notices.items->key};
    void (*tell)(const char *) = account.table->node->settings.tell;

    if (enter_account(&account, notices, error) != STATUS_OK && tell != NULL) {
        error_add_context(error, "autopilot, %s", account.table->name);
        tell(error->message);
    }
    arena_destroy(&account.arena);
    fiber_share();
    return STATUS_OK;
}

Status bookkeeping_enter(Desk *desk, Notices notices, Subjects *subjects, Error *error)
{
    Books books = {desk};

    for (size_t i = 0; i < notices.count; i++) {
        if (i == 0 || !bytes_equal(notices.items[i].key, notices.items[i - 1].key)) {
            ARENA_PUSH(desk->arena, books.tenants, books.tenant_count,
                       (Notices){&notices.items[i]});
        }
        books.tenants[books.tenant_count - 1].count++;
    }
    TRY(tasks_run(books.tenant_count, MIN_OF(desk->table->store->parallelism, TENANTS_AT_ONCE),
                  enter_tenant, &books, error));

    *subjects = books.urgent;
    for (size_t i = 0; i < books.others.count; i++) {
        ARENA_PUSH(desk->arena, subjects->items, subjects->count, books.others.items[i]);
    }
    return watchlist_update(desk->table, books.changed, notices, desk->arena, error);
}
