/*
 * Routes for old data: retention rules, legal holds and archives. Each answers when its work is
 * done, as an erase does. The work goes on if the client leaves, and a repeated request finishes
 * what a stopped server has left.
 */
#include "admin/archive.h"
#include "admin/hold.h"
#include "admin/retain.h"
#include "http/access.h"
#include "http/handlers/handlers.h"
#include "http/json.h"
#include "table/registry.h"

#include <inttypes.h>

enum { MOST_LISTED_BUCKETS = 10000 };

/* As a request would give it, so that a rule can be read and set again. */
static json_t *json_of_keep(Millis keep)
{
    if (keep == KEEP_UNSET || keep == MILLIS_FOREVER) {
        return json_string("forever");
    }
    if (keep % MILLIS_PER_DAY == 0) {
        return json_sprintf("%" PRId64 "d", (int64_t)(keep / MILLIS_PER_DAY));
    }
    return json_sprintf("%.15gh", (double)keep / MILLIS_PER_HOUR);
}

Status retention_show(Call *call, Error *error)
{
    Table *table = call->table;
    Retention retention;

    TRY(retention_read(table, &call->arena, &retention, error));
    call_set(call, "keep", json_of_keep(retention.usual));

    json_t *list = call_add_list(call, "tenants");

    for (size_t i = 0; i < retention.count; i++) {
        const KeepRule *rule = &retention.rules[i];

        if (rule->keep != KEEP_UNSET) {
            const Cell *tenant = registry_tenant(table, rule->key, &call->arena);

            json_array_append_new(list, JSON_OBJECT({"tenant", json_of_tenant(table, tenant)},
                                                    {"keep", json_of_keep(rule->keep)}));
        }
    }
    return STATUS_OK;
}

static Status add_bucket(void *context, const Cell *tenant, const Bucket *bucket, Verdict verdict,
                         Error *error)
{
    Call *call = context;
    json_t *list = json_object_get(call->document, "buckets");

    (void)error;
    if (json_array_size(list) == MOST_LISTED_BUCKETS) {
        call_set(call, "complete", json_false());
        return STATUS_OK;
    }
    json_array_append_new(list,
                          JSON_OBJECT({"tenant", json_of_tenant(call->table, tenant)},
                                      {"bucket", json_string(bucket_name(bucket).text)},
                                      {"home", json_string(location_label(bucket->location).text)},
                                      {"because", json_string(verdict_names[verdict])}));
    return STATUS_OK;
}

Status retention_run_rules(Call *call, Error *error)
{
    RetainRequest request = {call->table,
                             .keep = parameter_text(&call->parameters, "keep"),
                             .is_dry_run = call->is_dry_run,
                             .max_rate = DEFAULT_RETENTION_RATE,
                             .visit = add_bucket,
                             .context = call};
    RetainResult result;

    TRY(access_tenant(call, false, &request.tenant, error));
    TRY(parameter_count(&call->parameters, "max_rate", 0, INT32_MAX, &request.max_rate, error));
    call_set(call, "dry_run", json_boolean(call->is_dry_run));
    if (call->is_dry_run) {
        call_add_list(call, "buckets");
        call_set(call, "complete", json_true());
    }
    TRY(admin_retain(&call->admin, &request, &result, error));
    call_set(call, "expired_buckets", json_of_count(result.run.bucket_counts[VERDICT_EXPIRED]));
    call_set(call, "empty_buckets", json_of_count(result.run.bucket_counts[VERDICT_EMPTY]));
    call_set(call, "trimmed_tenants", json_of_count(result.run.trimmed_count));
    call_set(call, "finished_earlier_run", json_boolean(result.run.has_finished_another));
    call_set(call, "expiry_rolled_back", json_boolean(result.has_rolled_back));
    call_set_warning(call);
    return STATUS_OK;
}

Status retention_set_rule(Call *call, Error *error)
{
    if (parameter_text(&call->parameters, "keep") == NULL) {
        return MISUSE(error, "give keep: days or hours, such as 400d; or forever, or default");
    }
    return retention_run_rules(call, error);
}

Status retention_list_holds(Call *call, Error *error)
{
    json_t *list = call_add_list(call, "holds");
    ListedHolds holds;

    TRY(admin_list_holds(&call->admin, call->table, &holds, error));
    for (size_t i = 0; i < holds.count; i++) {
        const ListedHold *hold = &holds.items[i];

        json_array_append_new(list,
                              JSON_OBJECT({"tenant", json_of_tenant(call->table, hold->tenant)},
                                          {"since", json_of_instant(hold->since)},
                                          {"reason", json_of_text(hold->reason)},
                                          {"in_force", json_boolean(hold->is_in_force)}));
    }
    return STATUS_OK;
}

static void answer_hold(Call *call, const Cell *tenant, bool is_held, bool has_rolled_back)
{
    call->document = JSON_OBJECT({"tenant", json_of_tenant(call->table, tenant)},
                                 {"held", json_boolean(is_held)},
                                 {"expiry_rolled_back", json_boolean(has_rolled_back)});
    call_set_warning(call);
}

Status retention_place_hold(Call *call, Error *error)
{
    const char *reason = parameter_text(&call->parameters, "reason");
    const Cell *tenant;
    bool has_rolled_back;

    TRY(access_tenant(call, true, &tenant, error));
    TRY(admin_place_hold(&call->admin, call->table, tenant, reason, &has_rolled_back, error));
    answer_hold(call, tenant, true, has_rolled_back);
    return STATUS_OK;
}

Status retention_lift_hold(Call *call, Error *error)
{
    const Cell *tenant;

    TRY(access_tenant(call, true, &tenant, error));
    TRY(admin_lift_hold(&call->admin, call->table, tenant, error));
    answer_hold(call, tenant, false, false);
    return STATUS_OK;
}

static Status read_selection(Call *call, ArchiveSelection *selection, Error *error)
{
    *selection = (ArchiveSelection){call->table};
    TRY(access_tenant(call, false, &selection->tenant, error));
    TRY(moves_read_range(call, &selection->range, error));
    return parameter_count(&call->parameters, "max_rate", 0, INT32_MAX, &selection->max_rate,
                           error);
}

/* A client does not know the server's working directory, and the audit log must show the place. */
static bool is_plain_location(const char *into, Arena *arena)
{
    return (into[0] == '/' || strncmp(into, "s3://", strlen("s3://")) == 0) &&
           strstr(arena_printf(arena, "%s/", into), "/../") == NULL;
}

Status retention_archive(Call *call, Error *error)
{
    ArchiveTableRequest request = {.into = parameter_text(&call->parameters, "into"),
                                   .older_than = parameter_text(&call->parameters, "older_than")};
    ArchiveResult result;

    if (request.into != NULL && !is_plain_location(request.into, &call->arena)) {
        return MISUSE(
            error,
            "into must be an absolute path on the server, or s3://BUCKET/PREFIX, without '..'");
    }
    TRY(read_selection(call, &request.selection, error));
    TRY(parameter_flag(&call->parameters, "rewrite", &request.rewrites, error));
    TRY(admin_archive(&call->admin, &request, &result, error));
    call->document =
        JSON_OBJECT({"rows", json_of_count(result.moved.rows)}, {"into", json_of_text(result.url)});
    call_set_warning(call);
    return STATUS_OK;
}

Status retention_restore(Call *call, Error *error)
{
    ArchiveSelection selection;
    ArchiveResult result;

    TRY(read_selection(call, &selection, error));
    TRY(admin_restore(&call->admin, &selection, &result, error));
    call_set(call, "rows", json_of_count(result.moved.rows));
    call_set_warning(call);
    return STATUS_OK;
}
