/* Each thread counts in a sheet of its own, so that no two cores fight over a cache line. */
#include "runtime/metrics.h"

#include "runtime/memory.h"

#include <inttypes.h>
#include <stdatomic.h>

/* Each bound is four times the one before. Threads past the last sheet share it. */
enum { BOUND_COUNT = 10, BOUND_GROWTH = 4, SHEET_COUNT = 1024 };

typedef struct Distribution {
    _Atomic uint64_t counts[BOUND_COUNT + 1];
    _Atomic uint64_t sum;
} Distribution;

typedef struct Sheet {
    _Atomic uint64_t counters[METRIC_COUNT];
    Distribution histograms[HISTOGRAM_COUNT];
    _Atomic Millis lease_end;
} Sheet;

static const struct {
    const char *name;
    const char *help;
} counters[METRIC_COUNT] = {
    [METRIC_MIRROR_FAILURES] = {"pail_mirror_failures_total",
                                "Writes that reached a move's source and failed at its target."},
    [METRIC_FALLBACK_READS] = {"pail_fallback_reads_total",
                               "Reads that failed at a move's target and went to its source."},
    [METRIC_LEASE_BREAKS] = {"pail_lease_breaks_total", "Leases that ran out before a renewal."},
    [METRIC_CQL_FAILURES] = {"pail_cql_failures_total",
                             "CQL requests that pail failed, but for invalid ones."},
    [METRIC_HTTP_FAILURES] = {"pail_http_failures_total",
                              "HTTP requests that got a 5xx, or whose stream broke."},
    [METRIC_DENIALS] = {"pail_denials_total",
                        "Statements that the database did not allow pail's own role."},
};

/* Neighbours of one name differ by their labels, and only the first has the help. */
static const struct {
    const char *name;
    const char *labels;
    int64_t first_bound;
    double unit;
    const char *help;
} histograms[HISTOGRAM_COUNT] = {
    [HISTOGRAM_CQL_MICROS] = {"pail_request_duration_seconds", "kind=\"cql\"", 100, 1e-6,
                              "From a whole request to its answer."},
    [HISTOGRAM_HTTP_READ_MICROS] = {"pail_request_duration_seconds", "kind=\"http_read\"", 100,
                                    1e-6},
    [HISTOGRAM_HTTP_WRITE_MICROS] = {"pail_request_duration_seconds", "kind=\"http_write\"", 100,
                                     1e-6},
    [HISTOGRAM_HTTP_OTHER_MICROS] = {"pail_request_duration_seconds", "kind=\"http_other\"", 100,
                                     1e-6},
    [HISTOGRAM_READ_PARTITIONS] = {"pail_read_partitions", "", 1, 1,
                                   "Partitions opened for a page of a read."},
    [HISTOGRAM_READ_BYTES] = {"pail_read_scanned_bytes", "", 64, 1,
                              "Bytes of values scanned for a page of a read."},
};

static Sheet sheets[SHEET_COUNT];
static _Atomic size_t sheets_taken;

static Sheet *own_sheet(void)
{
    static _Thread_local Sheet *own;

    if (own == NULL) {
        size_t index = atomic_fetch_add(&sheets_taken, 1);

        own = &sheets[MIN_OF(index, SHEET_COUNT - 1)];
    }
    return own;
}

static size_t sheets_in_use(void)
{
    size_t taken = sheets_taken;

    return MIN_OF(taken, SHEET_COUNT);
}

static void add(_Atomic uint64_t *figure, uint64_t more)
{
    atomic_fetch_add_explicit(figure, more, memory_order_relaxed);
}

void metrics_count(Metric metric)
{
    add(&own_sheet()->counters[metric], 1);
}

void metrics_observe(Histogram histogram, int64_t value)
{
    Distribution *distribution = &own_sheet()->histograms[histogram];
    int64_t bound = histograms[histogram].first_bound;
    size_t index = 0;

    for (; index < BOUND_COUNT && value > bound; index++) {
        bound *= BOUND_GROWTH;
    }
    add(&distribution->counts[index], 1);
    add(&distribution->sum, (uint64_t)MAX_OF(value, 0));
}

uint64_t metrics_requests_served(void)
{
    uint64_t total = 0;

    for (size_t i = 0; i < sheets_in_use(); i++) {
        const Distribution *kinds = sheets[i].histograms;

        for (size_t index = 0; index <= BOUND_COUNT; index++) {
            total += kinds[HISTOGRAM_CQL_MICROS].counts[index] +
                     kinds[HISTOGRAM_HTTP_READ_MICROS].counts[index] +
                     kinds[HISTOGRAM_HTTP_WRITE_MICROS].counts[index];
        }
    }
    return total;
}

void metrics_set_lease_end(Millis end)
{
    own_sheet()->lease_end = end;
}

void metrics_describe(const char *name, const char *type, const char *help, Buffer *out)
{
    buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void render_histogram(Histogram histogram, Buffer *out)
{
    const char *name = histograms[histogram].name;
    const char *labels = histograms[histogram].labels;
    double unit = histograms[histogram].unit;
    int64_t bound = histograms[histogram].first_bound;
    uint64_t count = 0;
    uint64_t sum = 0;

    if (histograms[histogram].help != NULL) {
        metrics_describe(name, "histogram", histograms[histogram].help, out);
    }
    for (size_t index = 0; index <= BOUND_COUNT; index++, bound *= BOUND_GROWTH) {
        for (size_t i = 0; i < sheets_in_use(); i++) {
            count += sheets[i].histograms[histogram].counts[index];
            sum += index == 0 ? sheets[i].histograms[histogram].sum : 0;
        }
        buffer_printf(out, "%s_bucket{%s%sle=\"", name, labels, labels[0] != '\0' ? "," : "");
        if (index < BOUND_COUNT) {
            buffer_printf(out, "%.9g", (double)bound * unit);
        }
        buffer_printf(out, "%s\"} %" PRIu64 "\n", index < BOUND_COUNT ? "" : "+Inf", count);
    }
    buffer_printf(out, "%s_sum{%s} %.15g\n", name, labels, (double)sum * unit);
    buffer_printf(out, "%s_count{%s} %" PRIu64 "\n", name, labels, count);
}

static void render_lease_margin(Buffer *out)
{
    Millis earliest = MILLIS_FOREVER;

    for (size_t i = 0; i < sheets_in_use(); i++) {
        Millis end = sheets[i].lease_end;

        earliest = end != 0 ? MIN_OF(earliest, end) : earliest;
    }
    metrics_describe("pail_lease_margin_seconds", "gauge",
                     "What is left of the process's shortest lease.", out);
    if (earliest == MILLIS_FOREVER) {
        buffer_add_string(out, "pail_lease_margin_seconds +Inf\n");
    } else {
        buffer_printf(out, "pail_lease_margin_seconds %.3f\n",
                      (double)(earliest - clock_steady()) / 1000);
    }
}

void metrics_render(Buffer *out)
{
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        uint64_t total = 0;

        for (size_t i = 0; i < sheets_in_use(); i++) {
            total += sheets[i].counters[metric];
        }
        metrics_describe(counters[metric].name, "counter", counters[metric].help, out);
        buffer_printf(out, "%s %" PRIu64 "\n", counters[metric].name, total);
    }
    for (Histogram histogram = 0; histogram < HISTOGRAM_COUNT; histogram++) {
        render_histogram(histogram, out);
    }
    render_lease_margin(out);
}
