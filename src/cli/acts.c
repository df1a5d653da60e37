/* pail audit */
#include "cli/command.h"
#include "cli/listing.h"
#include "cli/quantity.h"
#include "cli/selection.h"

enum { USUAL_COUNT = 100, MOST_COUNT = 100000 };

static Status run_audit(Session *session, Error *error)
{
    static const Heading headings[] = {{"at", TYPE_TIMESTAMP}, {"who", TYPE_TEXT},
                                       {"door", TYPE_TEXT},    {"outcome", TYPE_TEXT},
                                       {"act", TYPE_TEXT},     {0}};
    uint64_t limit = USUAL_COUNT;
    Span span = SPAN_ALL;
    Act *acts;
    size_t count;

    TRY(option_count(&session->arguments, OPTION_LIMIT, 1, MOST_COUNT, &limit, error));
    TRY(selection_span(session, &span, error));
    TRY(listing_start(session, headings, error));
    TRY(session_connect(session, false, error));
    TRY(chronicle_list(session->store, span.to, limit, &session->arena, &acts, &count, error));
    for (size_t i = 0; i < count; i++) {
        Cell cells[] = {cell_of_bigint(&session->arena, acts[i].began / MICROS_PER_MILLI),
                        listing_text(acts[i].who), listing_text(acts[i].door),
                        listing_text(acts[i].outcome), listing_text(acts[i].what)};

        TRY(listing_add(session, cells, error));
    }
    return listing_finish(session, NULL, error);
}

const Command audit_command = {
    .name = "audit",
    .synopsis = "[-n 100] [--to T]",
    .summary = "list who did each administrative act, and when",
    .description = "Lists the administrative acts at every door, the latest first.",
    .examples = "  pail audit\n"
                "  pail audit -n 1000 --to 2026-07 --format csv",
    .options = WITH(LIMIT) | WITH(TO) | LIST_OPTIONS,
    .run = run_audit,
};
