/* pail retain and hold */
#include "admin/hold.h"
#include "admin/retain.h"
#include "cli/commands/commands.h"
#include "cli/listing.h"
#include "cli/option_values.h"
#include "cli/selection.h"
#include "cli/terminal.h"
#include "table/tenants.h"

static Status list_bucket(void *context, const Cell *tenant, const Bucket *bucket, Verdict verdict,
                          Error *error)
{
    Session *session = context;
    ScopedArena arena = {.is_small = true};
    Label label = bucket_name(bucket);
    Label location = location_label(bucket->location);
    Cell cells[] = {tenant_show(session->table, tenant, &arena), listing_text(label.text),
                    listing_text(location.text), listing_text(verdict_names[verdict])};

    return listing_add(session, cells, error);
}

static Status run_retain(Session *session, Error *error)
{
    static const Heading headings[] = {{"tenant", TYPE_TEXT},
                                       {"bucket", TYPE_TEXT},
                                       {"home", TYPE_TEXT},
                                       {"because", TYPE_TEXT},
                                       {0}};
    RetainRequest request = {
        .keep = session_option(session, OPTION_KEEP),
        .is_dry_run = session_has(session, OPTION_DRY_RUN),
        .max_rate = DEFAULT_RETENTION_RATE,
        .visit = list_bucket,
        .context = session,
    };
    RetainResult result;

    TRY(option_max_rate(&session->arguments, &request.max_rate, error));
    TRY(session_open_table(session, error));
    TRY(selection_tenant(session, false, &request.tenant, error));
    TRY(request.is_dry_run ? listing_start(session, headings, error) : STATUS_OK);
    request.table = session->table;

    TRY(admin_retain(&session->admin, &request, &result, error));
    if (request.is_dry_run) {
        TRY(listing_finish(session, NULL, error));
        terminal_tell(arena_printf(&session->arena, "would drop %s", result.summary));
    } else {
        terminal_clear_progress();
        printf("%sdropped %s\n",
               result.run.has_finished_another ? "finished an earlier run, and then " : "",
               result.summary);
    }
    return STATUS_OK;
}

const Command retain_command = {
    .name = "retain",
    .synopsis = "TABLE [--tenant V] [--keep 400d|forever|default] [--dry-run]",
    .summary = "set how long rows are kept, and drop those that have expired",
    .description =
        "Drops expired and empty buckets, and deletes any other row that is a day past its\n"
        "rule, in the origin and in archives too. Servers do the same on a schedule. With\n"
        "--keep it first sets the table's rule, or one tenant's, and asks if that would drop\n"
        "rows. --dry-run lists the buckets that would lose rows, and sets nothing.",
    .examples = "  pail retain events --keep 400d --dry-run\n"
                "  pail retain events --tenant acme --keep forever\n"
                "  pail retain events",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = WITH(TENANT) | WITH(KEEP) | WITH(DRY_RUN) | WITH(MAX_RATE) | WITH(JOBS) |
               LIST_OPTIONS | WITH(YES),
    .own_helps[OPTION_KEEP] = "how long rows are retained (forever, until a rule is set)",
    .run = run_retain,
};

static Status list_holds(Session *session, Error *error)
{
    static const Heading headings[] = {
        {"tenant", TYPE_TEXT}, {"since", TYPE_TIMESTAMP}, {"reason", TYPE_TEXT}, {0}};
    ListedHolds holds;

    TRY(listing_start(session, headings, error));
    TRY(admin_list_holds(&session->admin, session->table, &holds, error));
    for (size_t i = 0; i < holds.count; i++) {
        const ListedHold *hold = &holds.items[i];
        Cell cells[] = {tenant_show(session->table, hold->tenant, &session->arena),
                        cell_of_bigint(&session->arena, hold->since), listing_text(hold->reason)};

        TRY(listing_add(session, cells, error));
    }
    return listing_finish(session, NULL, error);
}

static Status run_hold(Session *session, Error *error)
{
    const char *reason = session_option(session, OPTION_REASON);
    bool lifts = session_has(session, OPTION_LIFT);
    const Cell *tenant;
    bool has_rolled_back;

    TRY(session_open_table(session, error));
    TRY(selection_tenant(session, lifts || reason != NULL, &tenant, error));
    if (tenant == NULL) {
        return list_holds(session, error);
    }
    if (lifts) {
        return admin_lift_hold(&session->admin, session->table, tenant, error);
    }
    return admin_place_hold(&session->admin, session->table, tenant, reason, &has_rolled_back,
                            error);
}

const Command hold_command = {
    .name = "hold",
    .synopsis = "TABLE [--tenant V [--reason TEXT | --lift]]",
    .summary = "place, lift or list legal holds",
    .description =
        "Places a legal hold on a tenant. Every pail process then stops the tenant's retention,\n"
        "and refuses erasure, deletes, TRUNCATE, DROP and writes with a TTL. A hold cannot stop\n"
        "a TTL that a row already has, so pail warns of such rows. Without --tenant, it lists\n"
        "the holds.",
    .examples = "  pail hold events --tenant acme --reason 'case 2026-114'\n"
                "  pail hold events --tenant acme --lift",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = WITH(TENANT) | WITH(REASON) | WITH(LIFT) | LIST_OPTIONS | WITH(YES),
    .run = run_hold,
};
