#include "cli/commands/demo_traffic.h"

#include "cli/session.h"
#include "rows/write/write.h"
#include "runtime/log.h"
#include "runtime/random.h"

#include <inttypes.h>

enum {
    TICK = 250,
    CYCLE = 120000,
    SPIKE_START = 4000,
    SPIKE_END = 50000,
    TICKS_PER_TARGET = 80, /* in which the spike would fill a partition */
    LARGEST_SPIKE = 500,
    BUSY_SHOPS = 40,
    PEOPLE = 200000,
};

/* The cells after the tenant: at, id, person, purpose and action. */
static Row make_row(Arena *arena)
{
    int64_t luck = random_positive();
    Cell cells[] = {
        cell_of_bigint(arena, clock_wall_millis()),
        bytes_of_string(arena_printf(arena, "c%016" PRIx64, (uint64_t)luck)),
        bytes_of_string(arena_printf(arena, "person-%06d", (int)(luck % PEOPLE))),
        bytes_of_string(luck % 3 == 0 ? "analytics" : "marketing"),
        bytes_of_string(luck % 7 == 0 ? "withdrawn" : "granted"),
    };

    return cells_copy(arena, cells, COUNT_OF(cells));
}

static Status write_rows(Table *table, const char *tenant, size_t count, Arena *arena, Error *error)
{
    Cell partition = bytes_of_string(tenant);
    Write *rows = ARENA_ARRAY(arena, Write, count);

    for (size_t i = 0; i < count; i++) {
        rows[i] = (Write){&partition, make_row(arena), clock_write_time(), TTL_DEFAULT};
    }
    return table_write(table, rows, count, error);
}

static Status send_tick(Table *table, Millis time_in_cycle, Arena *arena, Error *error)
{
    bool is_spiking = time_in_cycle >= SPIKE_START && time_in_cycle < SPIKE_END;
    size_t spike = MIN_OF(table->definition.target.rows / TICKS_PER_TARGET + 1, LARGEST_SPIKE);

    TRY(write_rows(table, "megacorp", 1, arena, error));
    TRY(write_rows(table,
                   arena_printf(arena, "shop-%03d", 1 + (int)(random_positive() % BUSY_SHOPS)), 1,
                   arena, error));
    return write_rows(table, "flash-sale", is_spiking ? spike : 0, arena, error);
}

Status demo_send_traffic(void *session, Error *error)
{
    enum { DEMO_ROW_SIZE = 5 };
    Table *table = ((Session *)session)->table;
    const Schema *schema = table->schema;
    Millis began = clock_steady();
    Status status = STATUS_OK;
    ScopedArena arena = {0};

    if (schema->partition_count != 1 || schema_row_size(schema) != DEMO_ROW_SIZE) {
        status = FAIL(error, "%s has other columns than the demo's", table->name);
    }
    while (status == STATUS_OK && !table->process->is_stopping) {
        arena_rewind(&arena);
        status = send_tick(table, (clock_steady() - began) % CYCLE, &arena, error);
        fiber_sleep(TICK);
    }
    if (status != STATUS_OK) {
        error_add_context(error, "the demo's traffic has stopped");
        log_warn(error->message);
    }
    return STATUS_OK;
}
