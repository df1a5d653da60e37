#include "bulk/import/file_advice.h"

#include "table/tenants.h"

typedef struct FileAdvisor {
    AdviceOptions options;
    Advice *advice;
    const Schema *schema;
    TimeColumn time;

    const char *tenant; /* being measured */
    Profiler profiler;
} FileAdvisor;

static Instant instant_of(const FileAdvisor *advisor, const SpooledRow *row)
{
    return time_column_instant(&advisor->time, row->cells[advisor->schema->partition_count]);
}

static Status find_present(FileAdvisor *advisor, Spool *spool, Error *error)
{
    Instant *now = &advisor->advice->situation.now;
    Instant clock = clock_wall_millis();
    SpooledRow row;

    TRY(spool_rewind(spool, error));
    for (*now = 0;;) {
        TRY(spool_next(spool, &row, error));
        if (row.cells == NULL) {
            return STATUS_OK;
        }
        *now = MAX_OF(*now, MIN_OF(instant_of(advisor, &row), clock));
    }
}

static Status end_tenant(FileAdvisor *advisor, Error *error)
{
    const AdviceOptions *options = &advisor->options;

    if (advisor->tenant == NULL) {
        return STATUS_OK;
    }

    Profile profile = profiler_finish(&advisor->profiler);
    profile.tenant = advisor->tenant;
    advice_add(advisor->advice, &profile);
    return options->visit == NULL ? STATUS_OK : options->visit(options->context, &profile, error);
}

static Status measure(void *context, const Definition *definition, Spool *spool, Error *error)
{
    static const Segment plain = {
        {INSTANT_FIRST, INSTANT_END}, {WIDTH_MONTH, 1}, .location = LOCATION_ORIGIN};
    FileAdvisor *advisor = context;
    const Schema *schema = advisor->schema = &definition->schema;
    ScopedArena arena = {0};
    SpooledRow row;

    advisor->time = definition_time_column(definition);
    TRY(find_present(advisor, spool, error));
    TRY(spool_rewind(spool, error));
    for (;;) {
        TRY(spool_next(spool, &row, error));
        if (row.cells == NULL) {
            return end_tenant(advisor, error);
        }
        if (row.starts_tenant) {
            TRY(end_tenant(advisor, error));
            arena_rewind(&arena);
            advisor->tenant = arena_string(&arena, tenant_show_in(schema, row.cells, &arena));
            profiler_init(&advisor->profiler, (Layout){&plain, 1}, definition->width,
                          advisor->advice->situation);
        }
        if (row.repeat == REPEAT_NONE) {
            profiler_add_row(&advisor->profiler, schema, instant_of(advisor, &row),
                             row.cells + schema->partition_count);
        }
    }
}

Status file_advice_measure(const ImportSettings *settings, AdviceOptions options, Arena *arena,
                           Advice *advice, Error *error)
{
    const Definition *definition = &settings->definition;
    FileAdvisor advisor = {options, advice};

    *advice =
        (Advice){arena, {definition->target, DEFAULT_HOT_RATE}, definition->width, .coverage = 1};
    return import_inspect(settings, arena, measure, &advisor, error);
}
