/* pail nodes */
#include "cli/command.h"
#include "cli/listing.h"
#include "cli/terminal.h"

#include <inttypes.h>

static const char *show_id(const MembershipEntry *entry, Arena *arena)
{
    return arena_printf(arena, "%016" PRIx64, (uint64_t)entry->id);
}

static Status list_nodes(Session *session, Membership membership, Error *error)
{
    static const Heading headings[] = {
        {"id", TYPE_TEXT},    {"description", TYPE_TEXT}, {"heartbeat", TYPE_TIMESTAMP},
        {"lease", TYPE_TEXT}, {"version", TYPE_BIGINT},   {0},
    };
    Arena *arena = &session->arena;

    TRY(listing_start(session, headings, error));
    for (size_t i = 0; i < membership.count; i++) {
        const MembershipEntry *entry = &membership.entries[i];
        const char *lease = arena_printf(arena, "%gs", (double)entry->lease / MILLIS_PER_SECOND);
        Cell cells[] = {
            listing_text(show_id(entry, arena)),
            listing_text(entry->description),
            cell_of_bigint(arena, entry->heartbeat / MICROS_PER_MILLI),
            listing_text(entry->lease == MILLIS_FOREVER ? "forever" : lease),
            cell_of_bigint(arena, entry->version),
        };

        TRY(listing_add(session, cells, error));
    }
    return listing_finish(session, NULL, error);
}

static Status evict(Session *session, Membership membership, const char *id, Error *error)
{
    for (size_t i = 0; i < membership.count; i++) {
        const MembershipEntry *entry = &membership.entries[i];

        if (strcasecmp(show_id(entry, &session->arena), id) == 0) {
            const char *action =
                arena_printf(&session->arena,
                             "stop waiting for %s, which loses its writes if it is "
                             "in fact still running",
                             entry->description);

            TRY(terminal_confirm(&session->arguments, action, error));
            TRY(session_begin_audit(session, error));
            return membership_remove(session->store, entry, error);
        }
    }
    return FAIL(error, "there is no node %s: pail nodes lists them", id);
}

static Status run_nodes(Session *session, Error *error)
{
    const char *verb = session_operand(session, 0);
    const char *id = session_operand(session, 1);
    Membership membership;

    if (verb != NULL && (strcmp(verb, "evict") != 0 || id == NULL)) {
        return MISUSE(error, "usage: pail nodes [evict ID]");
    }
    TRY(session_connect(session, false, error));
    TRY(session_read_membership(session, &membership, error));
    return verb == NULL ? list_nodes(session, membership, error)
                        : evict(session, membership, id, error);
}

const Command nodes_command = {
    .name = "nodes",
    .synopsis = "[evict ID]",
    .summary = "list the pail processes that hold a lease",
    .description =
        "Lists the pail processes that a move waits for. One that was killed stays until a move\n"
        "has waited out its lease. With --lease forever that never ends: evict it.",
    .examples = "  pail nodes\n"
                "  pail nodes evict 5f0c2a9be1d47730",
    .most_operands = 2,
    .options = LIST_OPTIONS | WITH(YES),
    .run = run_nodes,
};
