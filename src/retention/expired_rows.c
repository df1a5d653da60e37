/*
 * The delete reads the retention rule inside its own request, and setting a rule passes a barrier.
 * So once a longer rule or a legal hold has been set, no delete that it forbids can begin.
 */
#include "retention/expired_rows.h"

#include "retention/erasure.h"
#include "rows/write/erase.h"
#include "runtime/fault.h"
#include "table/legal_hold.h"
#include "table/registry.h"
#include "table/retention_rules.h"
#include "table/time_bounds.h"

static Read selection_of(const ExpiredRows *expired)
{
    Span span = {INSTANT_FIRST, expired->before};

    return (Read){expired->tenant, bounds_of_span(expired->runner->table, span, expired->arena),
                  .consistency = CONSISTENCY_QUORUM};
}

static Status delete_if_expired(void *argument, Error *error)
{
    const ExpiredRows *expired = argument;
    Table *table = expired->runner->table;
    Bytes key = registry_key(table, expired->tenant, expired->arena);
    Read selection = selection_of(expired);
    Instant cutoff;

    TRY(retention_read_cutoff(table, key, expired->arena, &cutoff, error));
    if (cutoff < expired->before) {
        return FAIL(error, "the rule has been changed, and that time is to be kept");
    }
    TRY(hold_refuse_if_listed(table, key, "retention", error));
    return table_erase_rows_in_request(table, &selection, expired->timestamp, error);
}

Status expired_rows_delete(ExpiredRows *expired, Error *error)
{
    Table *table = expired->runner->table;
    Read selection = selection_of(expired);

    FAULT_POINT("retain.before_delete", error);
    expired->timestamp = clock_write_time();
    TRY(table_run(table, delete_if_expired, expired, error));
    FAULT_POINT("retain.after_delete", error);
    return stored_copies_find(table, &selection, DEPTH_ANY, expired->arena, &expired->left, error);
}

Status expired_rows_finish(const ExpiredRows *expired, Error *error)
{
    Read selection = selection_of(expired);
    StoredCopies left = expired->left;

    for (size_t i = 0; i < left.count; i++) {
        if (left.items[i].place == FOUND_IN_ARCHIVE) {
            return erasure_purge(expired->runner, &selection, expired->timestamp, expired->arena,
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
