/* pail retain */
#include "cli/command.h"
#include "cli/listing.h"
#include "cli/moving.h"
#include "cli/quantity.h"
#include "cli/selection.h"
#include "cli/terminal.h"
#include "custody/pruning.h"
#include "move/expiry.h"
#include "runtime/shown.h"
#include "table/tenants.h"

#include <stdio.h>

static Status read_keep(const char *typed, Millis *keep, Error *error)
{
    if (strcasecmp(typed, "forever") == 0 || strcasecmp(typed, "default") == 0) {
        *keep = strcasecmp(typed, "forever") == 0 ? MILLIS_FOREVER : KEEP_UNSET;
        return STATUS_OK;
    }
    if (!quantity_parse_age(typed, keep)) {
        return MISUSE(error, "--keep takes days or hours, such as 400d; or forever, or default");
    }
    return STATUS_OK;
}

static void tell_rule(Session *session, const char *whose, Millis keep)
{
    bool is_forever = keep == KEEP_UNSET || keep == MILLIS_FOREVER;
    const char *length =
        arena_printf(&session->arena, "for %g days", (double)keep / MILLIS_PER_DAY);

    terminal_tell(arena_printf(&session->arena, "%s keeps its rows %s", whose,
                               is_forever ? "forever" : length));
}

static void tell_rules(Session *session, const Retention *retention)
{
    Table *table = session->table;
    Arena *arena = &session->arena;

    tell_rule(session, table->name, retention->usual);
    for (size_t i = 0; i < retention->count; i++) {
        const KeepRule *rule = &retention->rules[i];

        if (rule->keep != KEEP_UNSET) {
            Bytes shown = tenant_show(table, registry_tenant(table, rule->key, arena), arena);

            tell_rule(session, arena_printf(arena, "its tenant %.*s", BYTES_ARGS(shown)),
                      rule->keep);
        }
    }
}

static Status list_bucket(void *context, const Cell *tenant, const Bucket *bucket, Verdict verdict,
                          Error *error)
{
    static const char *const reasons[] = {[VERDICT_EXPIRED] = "expired",
                                          [VERDICT_EMPTY] = "empty",
                                          [VERDICT_HAS_EXPIRED_ROWS] = "has expired rows"};
    Session *session = context;
    Arena arena = {.is_small = true};
    Label label = bucket_name(bucket);
    Label home = home_label(bucket->home);
    Cell cells[] = {tenant_show(session->table, tenant, &arena), listing_text(label.text),
                    listing_text(home.text), listing_text(reasons[verdict])};
    Status status = listing_add(session, cells, error);

    arena_destroy(&arena);
    return status;
}

static const char *describe(Session *session, const Pruning *pruning)
{
    const char *buckets =
        arena_printf(&session->arena, "%s and %s of %s",
                     show_counted(pruning->bucket_counts[VERDICT_EXPIRED], "expired bucket").text,
                     show_counted(pruning->bucket_counts[VERDICT_EMPTY], "empty one").text,
                     session->table->name);

    if (pruning->trimmed_count == 0) {
        return buckets;
    }
    return arena_printf(&session->arena, "%s, and the other expired rows of %s", buckets,
                        show_counted(pruning->trimmed_count, "tenant").text);
}

static Status survey(Session *session, Pruning *pruning, Error *error)
{
    static const Heading headings[] = {{"tenant", TYPE_TEXT},
                                       {"bucket", TYPE_TEXT},
                                       {"home", TYPE_TEXT},
                                       {"because", TYPE_TEXT},
                                       {0}};
    bool is_dry = session_option(session, OPTION_DRY_RUN) != NULL;

    tell_rules(session, &pruning->retention);
    if (is_dry) {
        TRY(listing_start(session, headings, error));
        pruning->visit = list_bucket;
        pruning->context = session;
    }
    TRY(pruning_survey(pruning, error));
    if (is_dry) {
        TRY(listing_finish(session, NULL, error));
        terminal_tell(arena_printf(&session->arena, "would drop %s", describe(session, pruning)));
    }
    return STATUS_OK;
}

static Status set_rule(Session *session, Pruning *pruning, Millis keep, Error *error)
{
    Recall recall;

    if (pruning_takes_rows(pruning)) {
        node_leave(&session->node);
        TRY(terminal_confirm(&session->arguments,
                             arena_printf(&session->arena, "drop %s", describe(session, pruning)),
                             error));
    }
    TRY(session_begin_act(session, error));
    TRY(retention_set(session->table, pruning->tenant, keep, error));
    TRY(expiries_call_off(session->table, pruning->tenant, &session->arena, &recall, error));
    if (recall.too_late.count > 0) {
        terminal_tell("an earlier run had begun to delete expired time, which cannot be undone");
    }
    return recall.has_rolled_back ? pruning_survey(pruning, error) : STATUS_OK;
}

static Status run_retain(Session *session, Error *error)
{
    const char *typed = session_option(session, OPTION_KEEP);
    Pruning pruning = {.conductor.max_rate = USUAL_PRUNING_RATE};
    Millis keep = KEEP_UNSET;

    TRY(typed != NULL ? read_keep(typed, &keep, error) : STATUS_OK);
    TRY(session_open_table(session, error));
    TRY(moving_conductor(session, &pruning.conductor, error));
    TRY(selection_tenant(session, false, &pruning.tenant, error));
    if (typed != NULL && session_option(session, OPTION_DRY_RUN) == NULL) {
        TRY(selection_confirm_if_unknown(session, pruning.tenant, error));
    } else {
        selection_warn_if_unknown(session, pruning.tenant);
    }
    TRY(retention_read(session->table, &session->arena, &pruning.retention, error));
    if (typed != NULL) {
        retention_suppose(session->table, pruning.tenant, keep, &session->arena,
                          &pruning.retention);
    }
    TRY(survey(session, &pruning, error));
    if (session_option(session, OPTION_DRY_RUN) != NULL) {
        return STATUS_OK;
    }

    TRY(typed != NULL ? set_rule(session, &pruning, keep, error)
                      : session_begin_act(session, error));
    TRY_IN(pruning_carry_out(&pruning, error), error,
           "not all was dropped (running this again goes on)");
    terminal_clear_progress();
    printf("%sdropped %s\n",
           pruning.has_finished_another ? "finished an earlier run, and then " : "",
           describe(session, &pruning));
    return STATUS_OK;
}

const Command retain_command = {
    .name = "retain",
    .synopsis = "TABLE [--tenant V] [--keep 400d|forever|default] [--dry-run]",
    .summary = "set how long rows are kept, and drop those that have expired",
    .description =
        "--keep sets the table's retention, or a tenant's own, and asks before rows go. It then\n"
        "drops expired and empty buckets, and deletes any other row that is a day past its rule,\n"
        "also in the origin or an archive. Servers do the same on a schedule. --dry-run lists\n"
        "where rows would go, and sets nothing.",
    .examples = "  pail retain events --keep 400d --dry-run\n"
                "  pail retain events --tenant acme --keep forever\n"
                "  pail retain events",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = WITH(TENANT) | WITH(KEEP) | WITH(DRY_RUN) | WITH(MAX_RATE) | WITH(JOBS) |
               LIST_OPTIONS | WITH(YES),
    .own_helps[OPTION_KEEP] = "how long rows are retained (for ever, until it is set)",
    .run = run_retain,
};
