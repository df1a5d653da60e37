/* pail hold */
#include "cli/command.h"
#include "cli/listing.h"
#include "cli/selection.h"
#include "cli/terminal.h"
#include "move/run/expiry_rollback.h"
#include "move/run/move_command.h"
#include "rows/read/stream.h"
#include "runtime/show.h"
#include "store/stamped_row.h"
#include "table/legal_hold.h"
#include "table/router.h"
#include "table/tenants.h"

#include <inttypes.h>
#include <stdio.h>

static Status list_holds(Session *session, Error *error)
{
    static const Heading headings[] = {
        {"tenant", TYPE_TEXT}, {"since", TYPE_TIMESTAMP}, {"reason", TYPE_TEXT}, {0}};
    Table *table = session->table;
    Arena *arena = &session->arena;
    LegalHold *holds;
    size_t count;

    TRY(listing_start(session, headings, error));
    TRY(holds_read(session->store, table->definition.id, arena, &holds, &count, error));
    for (size_t i = 0; i < count; i++) {
        const Cell *tenant = registry_tenant(table, holds[i].key, arena);
        Cell cells[] = {tenant_show(table, tenant, arena), cell_of_bigint(arena, holds[i].since),
                        listing_text(holds[i].reason)};

        Route route;

        TRY(route_look_up(table, tenant, arena, &route, error));
        if (!route.is_held) {
            terminal_tell(arena_printf(
                arena, "warning: the hold on %s is only half in force: place or lift it again",
                show_printable(cells[0], arena)));
        }
        TRY(listing_add(session, cells, error));
    }
    return listing_finish(session, NULL, error);
}

typedef struct Expiring {
    const Table *table;
    Arena scratch;
    uint64_t count;
    int32_t shortest_ttl;
} Expiring;

static Status count_expiring(void *context, const Cell *tenant, const Rows *rows, Error *error)
{
    Expiring *expiring = context;

    (void)tenant;
    (void)error;
    arena_rewind(&expiring->scratch);
    for (size_t i = 0; i < rows->count; i++) {
        StampedCells stamped_cells = stamped_cells_of(
            expiring->table->store, expiring->table->schema, rows->rows[i], &expiring->scratch);
        int32_t shortest = INT32_MAX;

        for (size_t j = 0; j < stamped_cells.count; j++) {
            shortest = stamped_cells.items[j].ttl == TTL_NONE
                           ? shortest
                           : MIN_OF(shortest, stamped_cells.items[j].ttl);
        }
        expiring->count += shortest != INT32_MAX;
        expiring->shortest_ttl = MIN_OF(expiring->shortest_ttl, shortest);
    }
    return STATUS_OK;
}

static Status warn_of_expiring(Session *session, const Cell *tenant, Error *error)
{
    Expiring expiring = {session->table, .shortest_ttl = INT32_MAX};
    Read read = {tenant, key_range_all(), .stamped = true};
    Status status = table_stream(session->table, &read, (Cursor){NULL, NO_LIMIT}, count_expiring,
                                 &expiring, error);

    arena_destroy(&expiring.scratch);
    TRY_IN(status, error, "the hold is in force, but its rows could not be checked for TTLs");
    if (expiring.count > 0) {
        terminal_tell(arena_printf(
            &session->arena,
            "warning: a hold cannot stop a TTL, and %s will expire, the first in %s. Export "
            "them, or write them again with a TTL of 0",
            show_counted(expiring.count, "row").text,
            show_duration(expiring.shortest_ttl * MILLIS_PER_SECOND).text));
    }
    if (schema_default_ttl(session->table->schema) > 0) {
        terminal_tell("warning: the table has a default TTL, so this tenant's writes are refused "
                      "unless they give a TTL of 0");
    }
    return STATUS_OK;
}

static Status halt_deleting(Session *session, Moves expiries, Error *error)
{
    for (size_t i = 0; i < expiries.count; i++) {
        const Move *move = &expiries.items[i];

        terminal_tell(
            "warning: retention had begun to delete expired time, which cannot be undone");
        if (!phase_has_ended(move->phase)) {
            TRY_IN(move_command_pause(session->store, move->id, true, error), error,
                   "the hold is in force");
            terminal_tell(arena_printf(
                &session->arena,
                "what it has not deleted yet stays in the database, where no read sees it, and the "
                "table's retention waits, until: pail move %" PRId64 " resume",
                move->id));
        }
    }
    return STATUS_OK;
}

static Status run_hold(Session *session, Error *error)
{
    bool lifts = session_option(session, OPTION_LIFT) != NULL;
    const char *reason = session_option(session, OPTION_REASON);
    const Cell *tenant;
    ExpiryRollback rollback;

    TRY(session_open_table(session, error));
    TRY(selection_tenant(session, lifts || reason != NULL, &tenant, error));
    if (tenant == NULL) {
        return list_holds(session, error);
    }

    const char *shown =
        show_printable(tenant_show(session->table, tenant, &session->arena), &session->arena);

    if (lifts) {
        selection_warn_if_unknown(session, tenant);
        TRY(session_begin_audit(session, error));
        TRY(hold_lift(session->table, tenant, error));
        printf("%s is not under legal hold\n", shown);
        return STATUS_OK;
    }
    TRY(selection_confirm_if_unknown(session, tenant, error));
    TRY(session_begin_audit(session, error));
    TRY_IN(hold_place(session->table, tenant, reason, error), error,
           "the hold is not in force yet (run this again)");
    TRY_IN(expiries_roll_back(session->table, tenant, &session->arena, &rollback, error), error,
           "retention is not stopped yet (run this again)");
    TRY(halt_deleting(session, rollback.too_late, error));
    printf("%s is under legal hold\n", shown);
    fflush(stdout);
    return warn_of_expiring(session, tenant, error);
}

const Command hold_command = {
    .name = "hold",
    .synopsis = "TABLE [--tenant V [--reason TEXT | --lift]]",
    .summary = "place, lift or list legal holds",
    .description =
        "A hold stops a tenant's retention, and refuses erasure, deletes, TRUNCATE, DROP and "
        "writes\n"
        "with a TTL, at every door. It warns of rows that are already expiring. Without --tenant,\n"
        "it lists the holds.",
    .examples = "  pail hold events --tenant acme --reason 'case 2026-114'\n"
                "  pail hold events --tenant acme --lift",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = WITH(TENANT) | WITH(REASON) | WITH(LIFT) | LIST_OPTIONS | WITH(YES),
    .run = run_hold,
};
