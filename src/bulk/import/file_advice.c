#include "bulk/import/file_advice.h"

#include "table/tenants.h"

typedef struct Appraisal {
    AdviceOptions advice_options;
    Advice *advice;
    const Schema *schema;
    TimeColumn time;

    Arena tenant_arena;
    const char *tenant; /* being measured */
    Profiler profiler;
} Appraisal;

static Instant instant_of(const Appraisal *appraisal, const SpooledRow *row)
{
    return time_column_instant(&appraisal->time, row->cells[appraisal->schema->partition_count]);
}

static Status find_present(Appraisal *appraisal, Spool *spool, Error *error)
{
    Instant *now = &appraisal->advice->situation.now;
    Instant clock = clock_wall_millis();
    SpooledRow row;

    TRY(spool_rewind(spool, error));
    for (*now = 0;;) {
        TRY(spool_next(spool, &row, error));
        if (row.cells == NULL) {
            return STATUS_OK;
        }
        *now = MAX_OF(*now, MIN_OF(instant_of(appraisal, &row), clock));
    }
}

static Status end_tenant(Appraisal *appraisal, Error *error)
{
    const AdviceOptions *advice_options = &appraisal->advice_options;

    if (appraisal->tenant == NULL) {
        return STATUS_OK;
    }

    Profile profile = profiler_finish(&appraisal->profiler);
    profile.tenant = appraisal->tenant;
    advice_add(appraisal->advice, &profile);
    return advice_options->visit == NULL
               ? STATUS_OK
               : advice_options->visit(advice_options->context, &profile, error);
}

static Status measure(void *context, const Definition *definition, Spool *spool, Error *error)
{
    static const Segment plain = {
        {INSTANT_FIRST, INSTANT_END}, {WIDTH_MONTH, 1}, .location = LOCATION_ORIGIN};
    Appraisal *appraisal = context;
    const Schema *schema = appraisal->schema = &definition->schema;
    Arena *arena = &appraisal->tenant_arena;
    SpooledRow row;

    appraisal->time = definition_time_column(definition);
    TRY(find_present(appraisal, spool, error));
    TRY(spool_rewind(spool, error));
    for (;;) {
        TRY(spool_next(spool, &row, error));
        if (row.cells == NULL) {
            return end_tenant(appraisal, error);
        }
        if (row.starts_tenant) {
            TRY(end_tenant(appraisal, error));
            arena_rewind(arena);
            appraisal->tenant = arena_string(arena, tenant_show_in(schema, row.cells, arena));
            profiler_init(&appraisal->profiler, (Layout){&plain, 1}, definition->width,
                          appraisal->advice->situation);
        }
        if (row.repeat == REPEAT_NONE) {
            profiler_add_row(&appraisal->profiler, schema, instant_of(appraisal, &row),
                             row.cells + schema->partition_count);
        }
    }
}

Status file_advice_measure(const ImportSettings *settings, AdviceOptions advice_options,
                           Arena *arena, Advice *advice, Error *error)
{
    const Definition *definition = &settings->definition;
    Appraisal appraisal = {advice_options, advice};

    *advice =
        (Advice){arena, {definition->target, DEFAULT_HOT_RATE}, definition->width, .coverage = 1};

    Status status = import_inspect(settings, arena, measure, &appraisal, error);
    arena_destroy(&appraisal.tenant_arena);
    return status;
}
