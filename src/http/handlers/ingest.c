/* The route that writes events. It checks all of them before it writes any. */
#include "bulk/import/column_mapping.h"
#include "bulk/import/spool.h"
#include "cql/protocol/reply.h"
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

/*
 * A time in 1973. Anything less is probably in seconds or milliseconds, and would lose to every
 * other write.
 */
#define EARLIEST_WRITE_TIME UINT64_C(100000000000000)

typedef struct Ingest {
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
} Ingest;

static Status take_event(Ingest *ingest, const Record *record, Error *error)
{
    const Table *table = ingest->call->table;
    size_t tenant_size = table->schema->partition_count;
    bool generated;
    Cell *cells;

    if (record->problem != NULL) {
        return FAIL(error, "%s", record->problem);
    }
    TRY(mapping_update(&ingest->mapping, ingest->source, record, error));
    TRY(mapping_apply(&ingest->mapping, record, &cells, &generated, error));
    TRY(limits_check_tenant(table->schema, cells, error));
    TRY(access_check_tenant(ingest->call, cells, error));

    Cell reference = table->definition.reference == NULL
                         ? CELL_NULL
                         : cells[tenant_size + table_reference_index(table)];

    TRY(limits_check_row(table->schema, cells + tenant_size, reference, error));
    ingest->has_generated_ids |= generated;
    return spool_add(ingest->spool, cells, ingest->count, generated, error);
}

static Status take_events(Ingest *ingest, Error *error)
{
    for (;;) {
        Record record;

        TRY(ingest->source->next(ingest->source, &ingest->scratch, &record, error));
        if (record.text.size == 0) {
            return STATUS_OK;
        }
        ingest->count++;
        TRY_IN(take_event(ingest, &record, error), error, "event %" PRIu64, ingest->count);
        fiber_share();
    }
}

/* Two events with one key have the same write time, so their bytes would decide which stays. */
static Status refuse_clashes(Ingest *ingest, Error *error)
{
    SpooledRow row;

    TRY(spool_rewind(ingest->spool, error));
    do {
        TRY(spool_next(ingest->spool, &row, error));
        if (row.repeat == REPEAT_DIFFERENT) {
            return MISUSE(error,
                          "events %" PRIu64 " and %" PRIu64
                          " have one key and other values, so one would be lost",
                          row.repeated_line, row.line);
        }
    } while (row.cells != NULL);
    return STATUS_OK;
}

static Status write_events(Ingest *ingest, Error *error)
{
    const char *retry =
        ingest->has_generated_ids && ingest->has_random_salt
            ? "without an id or an Idempotency-Key, sending them again stores those twice"
            : "sending all again is safe";

    TRY(spool_rewind(ingest->spool, error));
    for (;;) {
        Write *rows;
        size_t count;

        arena_rewind(&ingest->scratch);
        TRY(spool_next_writes(ingest->spool, ingest->model, &ingest->scratch, &rows, &count,
                              error));
        if (count == 0) {
            return STATUS_OK;
        }

        Status status = table_write(ingest->call->table, rows, count, error);

        /* A refusal, as under a hold, would only be repeated. */
        if (status != STATUS_OK && error_code(error) == SERVER_INVALID) {
            error_add_context(error, "some events may be stored, and the rest are refused");
            return status;
        }
        TRY_IN(status, error, "some events may be stored, and %s", retry);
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
                     .ttl = ttl == UINT64_MAX ? TTL_DEFAULT : (int32_t)ttl,
                     .has_client_timestamp = parameter_text(parameters, "timestamp") != NULL};
    return STATUS_OK;
}

/*
 * Generated ids depend on the salt. Only the client can tell a retry from an equal new event, by
 * sending the same Idempotency-Key or the same write time.
 */
static Bytes choose_salt(Ingest *ingest)
{
    Call *call = ingest->call;
    const char *key = call->request.headers[HEADER_IDEMPOTENCY_KEY];

    if (key != NULL && key[0] != '\0') {
        return bytes_of_string(key);
    }
    ingest->has_random_salt = !ingest->model.has_client_timestamp;
    return ingest->has_random_salt ? uuid_random(&call->arena)
                                   : cell_of_bigint(&call->arena, ingest->model.timestamp);
}

static Status run(Ingest *ingest, Error *error)
{
    TRY_IN(status_as_misuse(take_events(ingest, error)), error, "nothing was written");
    TRY_IN(refuse_clashes(ingest, error), error, "nothing was written");
    TRY(write_events(ingest, error));
    call_set(ingest->call, "written", json_of_count(ingest->count));
    return STATUS_OK;
}

Status ingest_events(Call *call, Error *error)
{
    Ingest ingest = {call, *call->table->schema};

    TRY(read_model(&call->parameters, &ingest.model, error));
    if (bytes_trim(buffer_bytes(&call->request.body)).size == 0) {
        return MISUSE(error, "the body must be a JSON object, an array of them, or JSON Lines");
    }

    Input *input = input_of_buffer(&call->request.body);

    ingest.source = json_source_of_values(input);
    ingest.spool = spool_new(&ingest.schema);
    ingest.mapping = (Mapping){&call->arena, &ingest.schema, .has_no_options = true,
                               .id_salt = choose_salt(&ingest),
                               .parser = {&ingest.scratch, .reads_exports = true}};

    Status status = run(&ingest, error);

    spool_free(ingest.spool);
    ingest.source->free(ingest.source);
    input_close(input);
    value_parser_destroy(&ingest.mapping.parser);
    arena_destroy(&ingest.scratch);
    return status;
}
