/* pail retain */
#include "cli/command.h"
#include "cli/listing.h"
#include "cli/move_options.h"
#include "cli/option_values.h"
#include "cli/selection.h"
#include "cli/terminal.h"
#include "move/run/expiry_rollback.h"
#include "retention/retention_run.h"
#include "runtime/show.h"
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
    Label location = location_label(bucket->location);
    Cell cells[] = {tenant_show(session->table, tenant, &arena), listing_text(label.text),
                    listing_text(location.text), listing_text(reasons[verdict])};
    Status status = listing_add(session, cells, error);

    arena_destroy(&arena);
    return status;
}

static const char *describe(Session *session, const RetentionRun *run)
{
    const char *buckets = arena_printf(
        &session->arena, "%s and %s of %s",
        show_counted(run->bucket_counts[VERDICT_EXPIRED], "expired bucket").text,
        show_counted(run->bucket_counts[VERDICT_EMPTY], "empty one").text, session->table->name);

    if (run->trimmed_count == 0) {
        return buckets;
    }
    return arena_printf(&session->arena, "%s, and the other expired rows of %s", buckets,
                        show_counted(run->trimmed_count, "tenant").text);
}

static Status survey(Session *session, RetentionRun *run, Error *error)
{
    static const Heading headings[] = {{"tenant", TYPE_TEXT},
                                       {"bucket", TYPE_TEXT},
                                       {"home", TYPE_TEXT},
                                       {"because", TYPE_TEXT},
                                       {0}};
    bool is_dry = session_option(session, OPTION_DRY_RUN) != NULL;

    tell_rules(session, &run->retention);
    if (is_dry) {
        TRY(listing_start(session, headings, error));
        run->visit = list_bucket;
        run->context = session;
    }
    TRY(retention_run_survey(run, error));
    if (is_dry) {
        TRY(listing_finish(session, NULL, error));
        terminal_tell(arena_printf(&session->arena, "would drop %s", describe(session, run)));
    }
    return STATUS_OK;
}

static Status set_rule(Session *session, RetentionRun *run, Millis keep, Error *error)
{
    ExpiryRollback rollback;

    if (retention_run_takes_rows(run)) {
        process_leave(&session->process);
        TRY(terminal_confirm(&session->arguments,
                             arena_printf(&session->arena, "drop %s", describe(session, run)),
                             error));
    }
    TRY(session_begin_audit(session, error));
    TRY(retention_set(session->table, run->tenant, keep, error));
    TRY(expiries_roll_back(session->table, run->tenant, &session->arena, &rollback, error));
    if (rollback.too_late.count > 0) {
        terminal_tell("an earlier run had begun to delete expired time, which cannot be undone");
    }
    return rollback.has_rolled_back ? retention_run_survey(run, error) : STATUS_OK;
}

static Status run_retain(Session *session, Error *error)
{
    const char *typed = session_option(session, OPTION_KEEP);
    RetentionRun run = {.runner.max_rate = DEFAULT_RETENTION_RATE};
    Millis keep = KEEP_UNSET;

    TRY(typed != NULL ? read_keep(typed, &keep, error) : STATUS_OK);
    TRY(session_open_table(session, error));
    TRY(moving_runner(session, &run.runner, error));
    TRY(selection_tenant(session, false, &run.tenant, error));
    if (typed != NULL && session_option(session, OPTION_DRY_RUN) == NULL) {
        TRY(selection_confirm_if_unknown(session, run.tenant, error));
    } else {
        selection_warn_if_unknown(session, run.tenant);
    }
    TRY(retention_read(session->table, &session->arena, &run.retention, error));
    if (typed != NULL) {
        retention_change_in_memory(session->table, run.tenant, keep, &session->arena,
                                   &run.retention);
    }
    TRY(survey(session, &run, error));
    if (session_option(session, OPTION_DRY_RUN) != NULL) {
        return STATUS_OK;
    }

    TRY(typed != NULL ? set_rule(session, &run, keep, error) : session_begin_audit(session, error));
    TRY_IN(retention_run_apply(&run, error), error,
           "not all was dropped (running this again goes on)");
    terminal_clear_progress();
    printf("%sdropped %s\n", run.has_finished_another ? "finished an earlier run, and then " : "",
           describe(session, &run));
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
