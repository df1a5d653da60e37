/* Writing events. All are read and checked before any is written, and sorted as an import's are. */
#include "bulk/import/column_mapping.h"
#include "bulk/import/spool.h"
#include "cql/types/uuid.h"
#include "http/access.h"
#include "http/handlers/handlers.h"
#include "http/json.h"
#include "rows/write/write.h"
#include "table/row_limits.h"

#include <inttypes.h>

enum {
    LONGEST_LEAD = 60 * MICROS_PER_SECOND, /* a later write time would outlast an erase */
};

/* In 1973. The present in seconds or milliseconds is less: such a write would lose to all. */
#define EARLIEST_WRITE_TIME UINT64_C(100000000000000)

typedef struct Intake {
    Call *call;
    Schema schema;
    Write model;
    Source *source;
    Mapping mapping;
    Spool *spool;
    Arena scratch;
    uint64_t count;
    bool has_random_salt;
    bool has_generated_ids;
} Intake;

static Status take_event(Intake *intake, const Record *record, Error *error)
{
    const Table *table = intake->call->table;
    size_t tenant_size = table->schema->partition_count;
    bool generated;
    Cell *cells;

    if (record->problem != NULL) {
        return FAIL(error, "%s", record->problem);
    }
    TRY(mapping_update(&intake->mapping, intake->source, record, error));
    TRY(mapping_apply(&intake->mapping, record, &cells, &generated, error));
    TRY(limits_check_tenant(table->schema, cells, error));
    TRY(access_check_tenant(intake->call, cells, error));

    Cell reference = table->definition.reference == NULL
                         ? CELL_NULL
                         : cells[tenant_size + table_reference_index(table)];

    TRY(limits_check_row(table->schema, cells + tenant_size, reference, error));
    intake->has_generated_ids |= generated;
    return spool_add(intake->spool, cells, intake->count, generated, error);
}

static Status take_events(Intake *intake, Error *error)
{
    for (;;) {
        Record record;

        TRY(intake->source->next(intake->source, &intake->scratch, &record, error));
        if (record.text.size == 0) {
            return STATUS_OK;
        }
        intake->count++;
        TRY_IN(take_event(intake, &record, error), error, "event %" PRIu64, intake->count);
        fiber_share();
    }
}

/* With one write time, which of the two stayed would be a matter of their bytes. */
static Status refuse_clashes(Intake *intake, Error *error)
{
    SpooledRow row;

    TRY(spool_rewind(intake->spool, error));
    do {
        TRY(spool_next(intake->spool, &row, error));
        if (row.repeat == REPEAT_DIFFERENT) {
            return MISUSE(error,
                          "events %" PRIu64 " and %" PRIu64
                          " have one key and other values, so one would be lost",
                          row.repeated_line, row.line);
        }
    } while (row.cells != NULL);
    return STATUS_OK;
}

static Status write_events(Intake *intake, Error *error)
{
    const char *retry =
        intake->has_generated_ids && intake->has_random_salt
            ? "without an id or an Idempotency-Key, sending them again stores those twice"
            : "sending all again is safe";

    TRY(spool_rewind(intake->spool, error));
    for (;;) {
        Write *rows;
        size_t count;

        arena_rewind(&intake->scratch);
        TRY(spool_next_writes(intake->spool, intake->model, &intake->scratch, &rows, &count,
                              error));
        if (count == 0) {
            return STATUS_OK;
        }
        TRY_IN(table_write(intake->call->table, rows, count, error), error,
               "some events may be stored, and %s", retry);
    }
}

static Status read_model(const Parameters *parameters, Write *model, Error *error)
{
    int64_t now = clock_write_time();
    uint64_t timestamp = (uint64_t)now;
    uint64_t ttl = UINT64_MAX;

    TRY(parameter_count(parameters, "ttl", 0, LONGEST_TTL, &ttl, error));
    TRY_IN(parameter_count(parameters, "timestamp", EARLIEST_WRITE_TIME,
                           (uint64_t)now + LONGEST_LEAD, &timestamp, error),
           error, "a write time is in microseconds since 1970");
    *model = (Write){.timestamp = (int64_t)timestamp,
                     .ttl = ttl == UINT64_MAX ? TTL_DEFAULT : (int32_t)ttl};
    return STATUS_OK;
}

/* Only the client can tell a retry from an equal event: by its key, or by its write time. */
static Bytes choose_salt(Intake *intake)
{
    Call *call = intake->call;
    const char *key = call->request.headers[HEADER_IDEMPOTENCY_KEY];

    if (key != NULL && key[0] != '\0') {
        return bytes_of_string(key);
    }
    intake->has_random_salt = parameter_text(&call->parameters, "timestamp") == NULL;
    return intake->has_random_salt ? uuid_random(&call->arena)
                                   : cell_of_bigint(&call->arena, intake->model.timestamp);
}

static Status run(Intake *intake, Error *error)
{
    TRY_IN(status_as_misuse(take_events(intake, error)), error, "nothing was written");
    TRY_IN(refuse_clashes(intake, error), error, "nothing was written");
    TRY(write_events(intake, error));
    call_set(intake->call, "written", json_of_count(intake->count));
    return STATUS_OK;
}

Status ingest_events(Call *call, Error *error)
{
    Intake intake = {call, *call->table->schema};

    TRY(read_model(&call->parameters, &intake.model, error));
    if (bytes_trim(buffer_bytes(&call->request.body)).size == 0) {
        return MISUSE(error, "the body must be a JSON object, an array of them, or JSON Lines");
    }

    Input *input = input_of_buffer(&call->request.body);

    intake.source = json_source_of_values(input);
    intake.spool = spool_new(&intake.schema);
    intake.mapping = (Mapping){&call->arena, &intake.schema, .has_no_options = true,
                               .id_salt = choose_salt(&intake),
                               .parser = {&intake.scratch, .reads_exports = true}};

    Status status = run(&intake, error);

    spool_free(intake.spool);
    intake.source->free(intake.source);
    input_close(input);
    value_parser_destroy(&intake.mapping.parser);
    arena_destroy(&intake.scratch);
    return status;
}
