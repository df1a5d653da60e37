#include "autopilot/loop/apply_reports.h"

#include "autopilot/loop/evaluation.h"
#include "autopilot/stats/recount.h"
#include "autopilot/stats/watchlist.h"
#include "table/router.h"
#include "table/row_limits.h"

enum { TENANTS_AT_ONCE = 8, SHORTEST_RECOUNT_PAUSE = 4000 };

/* A bucket is counted once when it is this full, as it may have rows that no reporter saw. */
static const double first_count_share = 0.05;

typedef struct Books {
    RoundContext *round;
    UsageReports *tenants; /* the reports of each */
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

static int compare_buckets(const UsageReport *left, const UsageReport *right)
{
    int order = (right->kind == REPORT_DELETED) - (left->kind == REPORT_DELETED);

    order = order != 0 ? order : compare_numbers(left->bucket.span.from, right->bucket.span.from);
    return order != 0 ? order : compare_numbers(left->bucket.generation, right->bucket.generation);
}

static int compare_reports(const void *first, const void *second)
{
    const UsageReport *left = first;
    const UsageReport *right = second;
    int order = bytes_compare(left->table_id, right->table_id);

    order = order != 0 ? order : bytes_compare(left->key, right->key);
    order = order != 0 ? order : compare_buckets(left, right);
    return order != 0 ? order : compare_numbers(left->noticed_at, right->noticed_at);
}

void reports_sort(UsageReports reports)
{
    if (reports.count > 0) {
        qsort(reports.items, reports.count, sizeof(UsageReport), compare_reports);
    }
}

static bool calls_for_count(const BucketUsage *usage, const UsageReport *report,
                            Situation situation)
{
    if (report->kind != REPORT_READ) {
        return report->kind != REPORT_LOADED && usage->counted_at == 0 &&
               usage_fullness(usage, situation.target) >= first_count_share;
    }

    bool is_news =
        !size_fits(report->size, usage->size) && usage_fullness(usage, situation.target) <= 1;

    return usage->counted_at < situation.now - (is_news ? SHORTEST_RECOUNT_PAUSE : MILLIS_PER_HOUR);
}

static void add_subject(Account *account, SubjectKind kind, const Bucket *bucket,
                        ActionKind action_kind)
{
    Books *books = account->books;
    Subjects *subjects = action_kind == ACTION_CLOSE ? &books->urgent : &books->others;

    if (action_kind != ACTION_NONE) {
        ARENA_PUSH(books->round->arena, subjects->items, subjects->count,
                   ((Subject){kind, account->key, *bucket}));
    }
}

static Status enter_bucket(Account *account, UsageReports reports, Error *error)
{
    Books *books = account->books;
    Situation situation = round_situation(books->round);
    Bucket bucket = reports.items->bucket;
    Layout live = layout_of_bucket(account->route.layout, &bucket, &account->arena);
    bool must_count = false;
    BucketUsage usage;

    if (live.count > 0) {
        bucket = segment_bucket_at(live.segments, live.segments->span.from);
    }
    TRY(size_stats_read(account->table, account->key, &bucket, &usage, error));
    for (size_t i = 0; i < reports.count; i++) {
        const UsageReport *report = &reports.items[i];

        usage_add(&usage, report, situation.target);
        must_count |= calls_for_count(&usage, report, situation);
        if (report->kind != REPORT_READ && bucket.location == LOCATION_BUCKETS) {
            size_add(&account->entries,
                     (Size){report->size.rows - report->tombstones, report->size.bytes});
        }
    }
    if (must_count && live.count > 0) {
        TRY(recount_bucket(account->table, account->tenant, live, &usage, error));
    }
    TRY(size_stats_write(account->table, account->key, &usage, error));
    watchlist_put(&books->changed, (Watched){account->key, usage}, books->round->arena);

    ActionKind action_kind =
        usage_fullness(&usage, situation.target) > 1 ? ACTION_SPLIT : ACTION_NONE;

    if (live.count > 0) {
        action_kind = policy_decide(&usage, layout_span(live), situation).action_kind;
    }
    add_subject(account, SUBJECT_BUCKET, &bucket, action_kind);
    return STATUS_OK;
}

static Status forget_if_deleted(void *context, const BucketUsage *usage, Error *error)
{
    const Account *account = context;

    if (!span_holds(account->deleted, usage->bucket.span)) {
        return STATUS_OK;
    }
    return size_stats_remove(account->table, account->key, &usage->bucket, error);
}

/* The tombstones of a range are put down to the bucket where it ends. */
static Status enter_delete(Account *account, UsageReport report, Error *error)
{
    account->deleted = report.span;
    TRY(size_stats_each(account->table, account->key, report.span, NULL, forget_if_deleted, account,
                        error));
    if (report.tombstones == 0 || span_is_empty(report.span)) {
        return STATUS_OK;
    }

    Instant last = report.span.to - 1;

    report.kind = report_kind_of(report.span, report.noticed_at);
    report.bucket = segment_bucket_at(layout_segment_at(account->route.layout, last), last);
    report.span = span_of_instant(last);
    if (report.bucket.location == LOCATION_PLAIN || report.bucket.location == LOCATION_ARCHIVE) {
        return STATUS_OK;
    }
    return enter_bucket(account, (UsageReports){&report, 1}, error);
}

static Status enter_entries(Account *account, Error *error)
{
    const Route *route = &account->route;
    uint32_t slot_count = route->slot_counts[route->slot_count_count - 1];
    TenantStats tenant_stats;

    TRY(tenant_stats_read(account->table, account->key, &tenant_stats, error));
    if (tenant_stats.slot_count != slot_count) {
        tenant_stats.slot_count = slot_count;
        tenant_stats.entries = (Size){0};
    }
    size_add(&tenant_stats.entries, account->entries);
    add_subject(account, SUBJECT_SLOTS, &(Bucket){0},
                evaluate_slots(&tenant_stats, account->table->definition.target).action_kind);
    return tenant_stats_write(account->table, account->key, &tenant_stats, error);
}

/* A report may be of a generation that this process has not heard of yet, so none is passed over.
 */
static Status enter_account(Account *account, UsageReports reports, Error *error)
{
    Table *table = account->table;
    const UsageReport *end = reports.items + reports.count;

    account->tenant = registry_tenant(table, account->key, &account->arena);
    if (account->tenant == NULL ||
        limits_check_tenant(table->schema, account->tenant, error) != STATUS_OK) {
        return STATUS_OK;
    }
    TRY(route_look_up(table, account->tenant, &account->arena, &account->route, error));

    for (UsageReports run = {reports.items}; run.items < end; run.items += run.count) {
        run.count = 1;
        if (run.items->kind == REPORT_DELETED) {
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
    UsageReports reports = books->tenants[index];
    Account account = {books, books->round->table, .key = reports.items->key};
    void (*tell)(const char *) = account.table->process->settings.tell;

    if (enter_account(&account, reports, error) != STATUS_OK && tell != NULL) {
        error_add_context(error, "autopilot, %s", account.table->name);
        tell(error->message);
    }
    arena_destroy(&account.arena);
    fiber_share();
    return STATUS_OK;
}

Status reports_apply(RoundContext *round, UsageReports reports, Subjects *subjects, Error *error)
{
    Books books = {round};

    for (size_t i = 0; i < reports.count; i++) {
        if (i == 0 || !bytes_equal(reports.items[i].key, reports.items[i - 1].key)) {
            ARENA_PUSH(round->arena, books.tenants, books.tenant_count,
                       (UsageReports){&reports.items[i]});
        }
        books.tenants[books.tenant_count - 1].count++;
    }
    TRY(tasks_run(books.tenant_count, MIN_OF(round->table->store->parallelism, TENANTS_AT_ONCE),
                  enter_tenant, &books, error));

    *subjects = books.urgent;
    for (size_t i = 0; i < books.others.count; i++) {
        ARENA_PUSH(round->arena, subjects->items, subjects->count, books.others.items[i]);
    }
    return watchlist_update(round->table, books.changed, reports, round->arena, error);
}
