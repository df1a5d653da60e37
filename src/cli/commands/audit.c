/* Puts commands on the record of acts, which pail audit lists. */
#include "cli/command.h"
#include "cli/listing.h"
#include "cli/option_values.h"
#include "cli/selection.h"

#include <limits.h>
#include <pwd.h>
#include <unistd.h>

enum { DEFAULT_COUNT = 100, MOST_COUNT = 100000 };

/* Without the general options, which may name a password's file, and without a reference. */
static const char *describe_act(Session *session)
{
    const Arguments *arguments = &session->arguments;
    Buffer text = {0};

    for (size_t i = 0; i < arguments->operands.count; i++) {
        buffer_add_string(&text, i > 0 ? " " : "");
        audit_log_add_value(&text, bytes_of_string(arguments->operands.items[i]));
    }
    for (Option option = 0; option < OPTION_YES; option++) {
        for (size_t i = 0; i < arguments->values[option].count; i++) {
            const char *value =
                option == OPTION_REF ? "(withheld)" : arguments->values[option].items[i];

            buffer_printf(&text, " --%s%s", option_specs[option].name, value[0] ? " " : "");
            audit_log_add_value(&text, bytes_of_string(value));
        }
    }
    return buffer_finish_string(&text, &session->arena);
}

Status session_begin_audit(Session *session, Error *error)
{
    const struct passwd *account = getpwuid(getuid());
    const char *behind = getuid() == 0 ? getenv("SUDO_USER") : NULL;
    char host[HOST_NAME_MAX + 1] = {0};
    Buffer who = {0};

    if (session->audit_entry.began != 0) {
        return STATUS_OK;
    }
    gethostname(host, sizeof host - 1);
    if (account != NULL) {
        buffer_printf(&who, "%s@%s", behind != NULL ? behind : account->pw_name, host);
    } else {
        buffer_printf(&who, "%u@%s", getuid(), host);
    }
    if (session->cluster.user != NULL) {
        buffer_printf(&who, ", as %s", session->cluster.user);
    }
    session->audit_entry =
        (AuditEntry){buffer_finish_string(&who, &session->arena), "cli", describe_act(session)};
    return audit_log_begin(session->store, &session->audit_entry, error);
}

static Status run_audit(Session *session, Error *error)
{
    static const Heading headings[] = {{"at", TYPE_TIMESTAMP}, {"who", TYPE_TEXT},
                                       {"door", TYPE_TEXT},    {"outcome", TYPE_TEXT},
                                       {"act", TYPE_TEXT},     {0}};
    uint64_t limit = DEFAULT_COUNT;
    Span span = SPAN_ALL;
    AuditEntry *acts;
    size_t count;

    TRY(option_count(&session->arguments, OPTION_LIMIT, 1, MOST_COUNT, &limit, error));
    TRY(selection_span(session, &span, error));
    TRY(listing_start(session, headings, error));
    TRY(session_connect(session, false, error));
    TRY(audit_log_list(session->store, span.to, limit, &session->arena, &acts, &count, error));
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
