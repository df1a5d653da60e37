/*
 * Times "latest 50" inside one process, where starting and connecting do not hide a difference:
 *
 *     latest_bench latest TABLE --db DB --tenant A --tenant B ...
 *
 * It takes the tenants in turn, and prints each one's median in microseconds.
 */
#include "probe.h"
#include "rows/read/read.h"
#include "table/time_bounds.h"

#include <stdio.h>

enum { LATEST = 50, WARMING_ROUNDS = 10000, TIMED_ROUNDS = 5000 };

static int compare_doubles(const void *left, const void *right)
{
    double ours = *(const double *)left;
    double theirs = *(const double *)right;

    return (ours > theirs) - (ours < theirs);
}

static Status read_latest(Table *table, const char *name, Arena *arena, Error *error)
{
    Cell tenant = bytes_of_string(name);
    Read read = {&tenant, key_range_all(), .reverse = !bounds_go_back(table, false)};
    Cursor cursor = {NULL, LATEST};
    Rows rows;

    arena_rewind(arena);
    TRY(table_read(table, &read, LATEST, &cursor, arena, &rows, error));
    return rows.count == LATEST ? STATUS_OK : FAIL(error, "%s has too few rows", name);
}

Status probe_measure(Session *session, Arena *arena, Error *error)
{
    Words tenants = session->arguments.values[OPTION_TENANT];
    double *times = ARENA_ARRAY(&session->arena, double, (tenants.count * TIMED_ROUNDS));

    for (size_t round = 0; round < WARMING_ROUNDS + TIMED_ROUNDS; round++) {
        for (size_t i = 0; i < tenants.count; i++) {
            double start = probe_micros();

            TRY(read_latest(session->table, tenants.items[i], arena, error));
            times[i * TIMED_ROUNDS + round % TIMED_ROUNDS] = probe_micros() - start;
        }
    }
    for (size_t i = 0; i < tenants.count; i++) {
        qsort(times + i * TIMED_ROUNDS, TIMED_ROUNDS, sizeof *times, compare_doubles);
        printf("%s %.1f\n", tenants.items[i], times[i * TIMED_ROUNDS + TIMED_ROUNDS / 2]);
    }
    return STATUS_OK;
}
