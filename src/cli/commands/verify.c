/* pail verify */
#include "admin/verify.h"
#include "cli/commands/commands.h"

static Status read_range(const Session *session, TenantRange *range, Error *error)
{
    const char *text = session_option(session, OPTION_RANGE);
    char *rest = NULL;
    unsigned long index = text == NULL ? 1 : strtoul(text, &rest, 10);
    unsigned long count =
        rest != NULL && *rest == '/' ? strtoul(rest + 1, &rest, 10) : text == NULL;

    if ((rest != NULL && *rest != '\0') || index < 1 || index > count || count > SECTOR_COUNT) {
        return MISUSE(error, "--range takes I/N, such as 3/8, with N up to %d", SECTOR_COUNT);
    }
    *range = tenants_range(index - 1, count, CONSISTENCY_QUORUM);
    return STATUS_OK;
}

static Status run_verify(Session *session, Error *error)
{
    bool repairs = session_has(session, OPTION_REPAIR);
    TenantRange range;

    TRY(read_range(session, &range, error));
    TRY(session_open_table(session, error));
    return admin_verify(&session->admin, session->table, range, repairs, error);
}

const Command verify_command = {
    .name = "verify",
    .synopsis = "TABLE [--repair] [--range I/N]",
    .summary = "check a table's directory, references and moves against its rows",
    .description =
        "Checks that the directory lists every bucket, that every row can be found by its\n"
        "reference, that archived files can be read, and that each open move's source and\n"
        "destination agree. It exits with 1 if not. --repair rebuilds the directory and the\n"
        "references, which is needed after you restore snapshots taken minutes apart.",
    .examples = "  pail verify events\n"
                "  pail verify events --repair\n"
                "  pail verify app.events --db cql://127.0.0.1 --range 3/8",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = WITH(REPAIR) | WITH(RANGE) | WITH(YES),
    .run = run_verify,
};
