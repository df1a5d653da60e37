/*
 * Times each page of some statements, one request at a time.
 *
 *     pages_bench ADDRESS PAGE_ROWS <statements
 *
 * Each line of input is prepared and then run. It is answered by a line: the number of rows, or -1
 * if the database timed out, and then the microseconds of each page.
 */
#include "cql/driver/handshake.h"
#include "cql/protocol/query.h"
#include "runtime/task.h"

#include <stdio.h>

enum { PATIENCE = 120000, LONGEST_LINE = 1024 };

typedef struct Pager {
    Address address;
    size_t page_rows;
    Connection *connection;
    Arena arena;
    Status status;
} Pager;

static Status call(Pager *pager, Opcode opcode, Buffer *body, Reply *reply, Error *error)
{
    return connection_call(pager->connection, opcode, buffer_finish(body, &pager->arena),
                           clock_after(PATIENCE), &pager->arena, reply, error);
}

static Status time_pages(Pager *pager, Bytes text, Error *error)
{
    Query query = {text, true, .consistency = CONSISTENCY_QUORUM, .page_size = pager->page_rows};
    Buffer body = {0};
    const char *times = "";
    long rows = 0;
    Reply prepared;

    cell_write(&body, text);
    TRY(call(pager, OPCODE_PREPARE, &body, &prepared, error));
    TRY(reply_check(&prepared, error));
    do {
        int64_t start = clock_wall_micros();
        Reply reply;

        TRY(call(pager, query_encode(&query, &prepared.prepared_id, &body), &body, &reply, error));
        times = arena_printf(&pager->arena, "%s %ld", times, (long)(clock_wall_micros() - start));
        if (reply.error_code == SERVER_READ_TIMEOUT) {
            rows = -1;
            break;
        }
        TRY(reply_check(&reply, error));
        rows += (long)reply.row_count;
        query.paging_state = reply.paging_state;
    } while (cell_has_value(query.paging_state));

    printf("%ld%s\n", rows, times);
    return fflush(stdout) == 0 ? STATUS_OK : FAIL(error, "cannot write the output");
}

static Status time_statements(Pager *pager, Error *error)
{
    static const ConnectionSettings settings;
    char line[LONGEST_LINE];

    TRY(handshake_connect(&pager->address, NULL, &settings, clock_after(PATIENCE),
                          &pager->connection, error));
    while (fgets(line, sizeof line, stdin) != NULL) {
        arena_rewind(&pager->arena);
        TRY(time_pages(pager, bytes_of_string(line), error));
    }
    return STATUS_OK;
}

static void run(void *argument)
{
    Pager *pager = argument;
    Error error;

    pager->status = time_statements(pager, &error);
    if (pager->status != STATUS_OK) {
        fprintf(stderr, "%s\n", error.message);
    }
    if (pager->connection != NULL) {
        connection_close(pager->connection);
    }
    arena_destroy(&pager->arena);
}

int main(int count, char **words)
{
    Pager pager = {.status = STATUS_MISUSE};

    if (count == 3 && address_parse(words[1], &pager.address)) {
        pager.page_rows = strtoul(words[2], NULL, 10);
        loop_run(run, &pager);
    }
    return pager.status == STATUS_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
