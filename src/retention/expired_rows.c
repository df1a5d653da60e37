/*
 * The delete reads the rule in its own request, and a new rule passes a barrier. So once a longer
 * rule has been set, as once a hold has been placed, no delete begins that it would forbid.
 */
#include "retention/expired_rows.h"

#include "retention/erasure.h"
#include "rows/write/erase.h"
#include "runtime/fault.h"
#include "table/legal_hold.h"
#include "table/registry.h"
#include "table/retention_rules.h"
#include "table/time_bounds.h"

static Read selection_of(const Trimming *trimming)
{
    Span span = {INSTANT_FIRST, trimming->before};

    return (Read){trimming->tenant, bounds_of_span(trimming->runner->table, span, trimming->arena),
                  .consistency = CONSISTENCY_QUORUM};
}

static Status delete_if_expired(void *argument, Error *error)
{
    const Trimming *trimming = argument;
    Table *table = trimming->runner->table;
    Bytes key = registry_key(table, trimming->tenant, trimming->arena);
    Read selection = selection_of(trimming);
    Instant cutoff;

    TRY(retention_read_cutoff(table, key, trimming->arena, &cutoff, error));
    if (cutoff < trimming->before) {
        return FAIL(error, "the rule has been changed, and that time is to be kept");
    }
    TRY(hold_refuse_if_listed(table, key, "retention", error));
    return table_erase_rows_in_request(table, &selection, trimming->timestamp, error);
}

Status trimming_delete(Trimming *trimming, Error *error)
{
    Table *table = trimming->runner->table;
    Read selection = selection_of(trimming);

    FAULT_POINT("retain.before_delete", error);
    trimming->timestamp = clock_write_time();
    TRY(table_run(table, delete_if_expired, trimming, error));
    FAULT_POINT("retain.after_delete", error);
    return stored_copies_find(table, &selection, DEPTH_ANY, trimming->arena, &trimming->left,
                              error);
}

Status trimming_finish(const Trimming *trimming, Error *error)
{
    Read selection = selection_of(trimming);
    StoredCopies left = trimming->left;

    for (size_t i = 0; i < left.count; i++) {
        if (left.items[i].place == FOUND_IN_ARCHIVE) {
            return erasure_purge(trimming->runner, &selection, trimming->timestamp, trimming->arena,
                                 error);
        }
    }
    if (left.count > 0) {
        return FAIL(error,
                    "expired rows are still in the %s %s: they were written since the run began, "
                    "or with a timestamp that is still to come",
                    copy_place_names[left.items->place], left.items->name);
    }
    return STATUS_OK;
}
