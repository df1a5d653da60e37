/* pail verify */
#include "catalog/origin_schema.h"
#include "cli/command.h"
#include "move/pass/check.h"
#include "retention/stored_copies.h"
#include "runtime/show.h"

#include <inttypes.h>

typedef struct Report {
    Session *session;
    TableCheck check;
    uint64_t wrong;
    bool do_sides_differ;
    uint64_t object_count;
} Report;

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

static void print_findings(Report *report, const char *subject, const char *noun,
                           const Findings *findings)
{
    printf("%s: %s checked, %s wrong", subject, show_counted(findings->size.rows, noun).text,
           show_count(findings->differing + findings->mended).text);
    if (findings->mended > 0) {
        printf(" and repaired");
    }
    if (findings->differing > 0) {
        printf("; the first, %s",
               show_printable(bytes_of_string(findings->first), &report->session->arena));
    }
    putchar('\n');
    fflush(stdout);
    report->wrong += findings->differing;
}

static Status compare_moves(Report *report, Error *error)
{
    Session *session = report->session;
    Moves moves;

    TRY(moves_read(session->store, false, &session->arena, &moves, error));
    for (size_t i = 0; i < moves.count; i++) {
        const Move *move = &moves.items[i];
        const char *subject = arena_printf(&session->arena, "move %" PRId64, move->id);
        Findings findings;

        if (strcmp(move->table_id, session->table->definition.id) != 0) {
            continue;
        }

        Status status = check_can_compare(move)
                            ? check_move_sides(&report->check, move, &findings, error)
                            : STATUS_CONFLICT;
        if (status == STATUS_CONFLICT) {
            printf("%s: not compared, since it has not two whole sides now\n", subject);
        } else {
            TRY_IN(status, error, "%s, which is compared on every replica", subject);
            print_findings(report, subject, "row", &findings);
            report->do_sides_differ |= findings.differing > 0;
        }
    }
    return STATUS_OK;
}

static Status check_directory(Report *report, Error *error)
{
    Findings findings;
    uint64_t unused;

    TRY(check_directory_entries(&report->check, &findings, &unused, error));
    print_findings(report, "directory", "partition", &findings);
    if (unused > 0) {
        printf("directory: no layout uses %s, which a move has yet to delete or whose registry "
               "record is missing\n",
               show_counted(unused, "partition").text);
    }
    return STATUS_OK;
}

static Status check_references(Report *report, Error *error)
{
    Findings stale;
    Findings missing;

    TRY(check_stale_references(&report->check, &stale, error));
    TRY(check_missing_references(&report->check, &missing, error));
    print_findings(report, "references", "row", &missing);
    if (stale.mended > 0) {
        printf("references: %s outlived their rows, and were removed\n",
               show_count(stale.mended).text);
    }
    if (stale.differing > 0) {
        printf("references: %s have outlived their rows, which misleads no search; --repair "
               "removes them\n",
               show_count(stale.differing).text);
    }
    return STATUS_OK;
}

static Status read_objects(void *context, const Cell *tenant, Error *error)
{
    Report *report = context;

    return stored_copies_read_objects(report->check.table, tenant, &report->object_count, error);
}

static Status check_archives(Report *report, Error *error)
{
    TRY(tenants_each(report->check.table, report->check.range, read_objects, report, error));
    if (report->object_count > 0) {
        printf("archives: %s read back whole\n", show_counted(report->object_count, "object").text);
    }
    return STATUS_OK;
}

static Status run_verify(Session *session, Error *error)
{
    Report report = {session, .check.repairs = session_option(session, OPTION_REPAIR) != NULL};

    TRY(read_range(session, &report.check.range, error));
    TRY(session_open_table(session, error));
    report.check.table = session->table;
    TRY(report.check.repairs ? session_begin_audit(session, error) : STATUS_OK);
    if (report.check.repairs && session_is_on_cluster(session)) {
        TRY(origin_accept(session->table, error));
    }

    /* The other checks find rows through the directory. */
    TRY(check_directory(&report, error));
    TRY(check_archives(&report, error));
    if (session->table->definition.references_filled) {
        TRY(check_references(&report, error));
    }

    bool needs_repair = report.wrong > 0 && !report.check.repairs;

    TRY(compare_moves(&report, error));
    if (report.wrong == 0) {
        return STATUS_OK;
    }
    return FAIL(error, "%s is not in order%s%s", session->table->name,
                needs_repair ? "; --repair rebuilds the directory and the references" : "",
                report.do_sides_differ ? "; if a client has written past pail, stop it, and let "
                                         "pail move ID mend copy that to the target"
                                       : "");
}

const Command verify_command = {
    .name = "verify",
    .synopsis = "TABLE [--repair] [--range I/N]",
    .summary = "check a table's directory, references and moves against its rows",
    .description =
        "Checks that the directory lists every bucket, that every row can be found by its\n"
        "reference, and that each open move's two sides agree. It exits with 1 if not. --repair\n"
        "rebuilds the first two, as is needed after restoring snapshots taken minutes apart.",
    .examples = "  pail verify events\n"
                "  pail verify events --repair\n"
                "  pail verify app.events --db cql://127.0.0.1 --range 3/8",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = WITH(REPAIR) | WITH(RANGE) | WITH(YES),
    .run = run_verify,
};
