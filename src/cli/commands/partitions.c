/* pail partitions */
#include "cli/command.h"
#include "cli/listing.h"
#include "cli/selection.h"
#include "rows/read/partition_sizes.h"
#include "table/tenants.h"

static Status list_partition(void *context, const Cell *tenant, const PartitionSize *partition,
                             Error *error)
{
    Session *session = context;
    Label location = location_label(partition->location);
    Arena arena = {0};
    Cell cells[] = {
        tenant_show(session->table, tenant, &arena),
        listing_text(partition->bucket.text),
        cell_of_bigint(&arena, partition->part),
        cell_of_bigint(&arena, (int64_t)partition->size.rows),
        cell_of_bigint(&arena, (int64_t)partition->size.bytes),
        listing_text(location.text),
    };
    Status status = listing_add(session, cells, error);

    arena_destroy(&arena);
    return status;
}

static Status list_tenant(void *context, const Cell *tenant, Error *error)
{
    Session *session = context;

    return partition_sizes_each(session->table, tenant, list_partition, session, error);
}

static Status run_partitions(Session *session, Error *error)
{
    static const Heading headings[] = {
        {"tenant", TYPE_TEXT},
        {"bucket", TYPE_TEXT},
        {"part", TYPE_BIGINT},
        {"rows", TYPE_BIGINT},
        {"bytes", TYPE_BIGINT},
        {"home", TYPE_TEXT},
        {0},
    };
    const Cell *tenant;

    TRY(listing_start(session, headings, error));
    TRY(session_open_table(session, error));
    TRY(selection_tenant(session, false, &tenant, error));
    if (tenant != NULL) {
        TRY(list_tenant(session, tenant, error));
    } else {
        TRY(tenants_each(session->table, ALL_TENANTS, list_tenant, session, error));
    }
    return listing_finish(session, NULL, error);
}

const Command partitions_command = {
    .name = "partitions",
    .synopsis = "TABLE [--tenant V]",
    .summary = "list the partitions, with their rows and bytes",
    .description =
        "Lists the partitions that hold rows. It reads them all, so the counts are exact. `part` "
        "is\n"
        "the generation times 100, plus the shard. `bytes` are those of the rows' values.",
    .examples = "  pail partitions events --tenant acme\n"
                "  pail partitions events --format csv | sort -t, -k4 -n | tail",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = WITH(TENANT) | LIST_OPTIONS,
    .run = run_partitions,
};
