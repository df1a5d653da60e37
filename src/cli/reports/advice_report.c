#include "cli/reports/advice_report.h"

#include "cql/text/time_format.h"
#include "runtime/show.h"
#include "runtime/utf8.h"

#include <math.h>
#include <stdio.h>

enum { TENANT_WIDTH = 24, PERCENT = 100 };

static Shown show_rounded(double count)
{
    return show_count((uint64_t)llround(count));
}

static void print_tenant(const Profile *profile, Arena *arena)
{
    const char *name = show_printable(bytes_of_string(profile->tenant), arena);
    size_t width = utf8_width(bytes_of_string(name));

    printf("  %s%*s", name, (int)(TENANT_WIDTH - MIN_OF(width, TENANT_WIDTH)), "");
}

static void print_size(Size size, bool is_estimate, Arena *arena)
{
    printf(" %19s %9s",
           arena_printf(arena, "%s%s", is_estimate ? "~" : "", show_counted(size.rows, "row").text),
           show_bytes(size.bytes).text);
}

static void print_largest(const Advice *advice)
{
    puts("\nlargest partitions");
    for (size_t i = 0; i < advice->fullest.count; i++) {
        const Profile *profile = &advice->fullest.items[i];
        Size size = profile->footprints[SCHEME_PRESENT].largest;

        print_tenant(profile, advice->arena);
        print_size(size, profile->is_estimate, advice->arena);
        printf(" %8s%% of the target  %s\n",
               show_rounded(PERCENT * size_share(size, advice->situation.target)).text,
               profile->largest_bucket.text);
    }
    if (advice->totals.oversized > 0) {
        printf("  over the target: %s\n",
               show_counted((uint64_t)llround(advice->totals.oversized), "tenant").text);
    }
}

const char *advice_report_when(Instant crossing, Instant now, Arena *arena)
{
    Buffer text = {0};

    buffer_printf(&text, "in %s, on ", show_duration(crossing - now).text);
    date_format(divide_down(crossing, MILLIS_PER_DAY), &text);
    return buffer_finish_string(&text, arena);
}

static void print_crossings(const Advice *advice)
{
    puts("\nnext to pass the target");
    for (size_t i = 0; i < advice->soonest.count; i++) {
        const Profile *profile = &advice->soonest.items[i];

        print_tenant(profile, advice->arena);
        printf(" %s\n",
               advice_report_when(profile->crossing, advice->situation.now, advice->arena));
    }
    if (advice->soonest.count == 0) {
        puts("  none, at the pace of the last month");
    }
}

static void print_volumes(const Advice *advice)
{
    puts("\nlargest monthly volumes (--format csv lists every tenant's)");
    for (size_t i = 0; i < advice->busiest.count; i++) {
        const Profile *profile = &advice->busiest.items[i];

        print_tenant(profile, advice->arena);
        print_size(profile->monthly, profile->is_estimate, advice->arena);
        printf("  needs %s%s\n", cut_name(profile->cut).text,
               profile->future.pinned ? ", but its width was set by hand" : "");
    }
    puts("\ntenants by the width that they need");
    for (size_t i = 0; i < advice->totals.need_count; i++) {
        const CutNeed *need = &advice->totals.needs[i];

        printf("  %-*s %19s\n", TENANT_WIDTH, cut_name(need->cut).text,
               show_rounded(need->tenants).text);
    }
}

static void print_alternatives(const Advice *advice)
{
    printf("\n%-*s %29s %12s  %s\n", TENANT_WIDTH + 2, "alternatives", "largest partition",
           "partitions", "queries for a tenant's year");
    for (Scheme scheme = 0; scheme < SCHEME_COUNT; scheme++) {
        Alternative alternative = advice_alternative(advice, scheme);

        printf("  %-*s", TENANT_WIDTH, scheme_names[scheme]);
        print_size(alternative.footprint.largest, advice->has_estimates, advice->arena);
        printf(" %12s", show_rounded(alternative.footprint.partitions).text);
        if (alternative.default_queries > 0) {
            printf("  %s", show_count(alternative.default_queries).text);
        }
        if (alternative.most_queries > alternative.default_queries) {
            printf(" for most, up to %s", show_count(alternative.most_queries).text);
        }
        puts(scheme == SCHEME_HASHED ? ", as for every read; partitions go on growing" : "");
    }
}

void advice_report_print_caveats(const Advice *advice)
{
    if (advice->known_largest > 0) {
        printf("The database reports a largest partition of %s, with its own overhead.\n",
               show_bytes(advice->known_largest).text);
    }
    if (advice->coverage < 1) {
        printf("Only %.2g%% of the tenants were sampled, so a large one may be missing: --scan "
               "reads all.\n",
               PERCENT * advice->coverage);
    } else if (advice->has_estimates) {
        puts("Figures with ~ are estimated from samples: --scan reads every row.");
    }
}

void advice_report_print(const char *subject, const Advice *advice)
{
    const Totals *totals = &advice->totals;
    Size target = advice->situation.target;

    printf("%s: %s%s, %s, of %s; the target is %s and %s\n",
           show_printable(bytes_of_string(subject), advice->arena),
           advice->has_estimates ? "~" : "",
           show_counted((uint64_t)llround(totals->rows), "row").text,
           show_bytes((uint64_t)totals->bytes).text,
           show_counted((uint64_t)llround(totals->tenants), "tenant").text,
           show_counted(target.rows, "row").text, show_bytes(target.bytes).text);
    advice_report_print_caveats(advice);
    if (totals->tenants > 0) {
        print_largest(advice);
        print_crossings(advice);
        print_volumes(advice);
        print_alternatives(advice);
    }
}
