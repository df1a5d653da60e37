#include "autopilot/advice/advice.h"

#include <math.h>

const char *const scheme_names[SCHEME_COUNT] = {
    [SCHEME_PRESENT] = "as it is",         [SCHEME_ADVISED] = "as advised",
    [SCHEME_MONTHLY] = "all monthly",      [SCHEME_DAILY] = "all daily",
    [SCHEME_HASHED] = "a hash in the key",
};

/* A higher score comes earlier in a ranking. */
typedef double Score(const Advice *advice, const Profile *profile);

static double fullness(const Advice *advice, const Profile *profile)
{
    return size_share(profile->footprints[SCHEME_PRESENT].largest, advice->situation.target);
}

static double urgency(const Advice *advice, const Profile *profile)
{
    return (double)advice->situation.now - (double)profile->crossing;
}

static double volume(const Advice *advice, const Profile *profile)
{
    return size_share(profile->monthly, advice->situation.target);
}

static void rank(const Advice *advice, Ranking *ranking, Score *score, const Profile *profile)
{
    size_t place = ranking->count;

    while (place > 0 && score(advice, &ranking->items[place - 1]) < score(advice, profile)) {
        place--;
    }
    if (place == RANKED_COUNT) {
        return;
    }
    ranking->count = MIN_OF(ranking->count + 1, RANKED_COUNT);

    Profile *kept = &ranking->items[place];
    memmove(kept + 1, kept, (ranking->count - 1 - place) * sizeof *kept);
    *kept = *profile;
    kept->key = arena_copy(advice->arena, profile->key);
    kept->tenant = arena_string(advice->arena, bytes_of_string(profile->tenant));
}

static uint64_t queries_per_year(Cut cut)
{
    uint64_t buckets = (uint64_t)ceil(365.0 * WIDTH_DAY / cut.width);

    return buckets * (uint64_t)cut.shards;
}

static CutNeed *find_need(const Totals *totals, Cut cut)
{
    for (size_t i = 0; i < totals->need_count; i++) {
        if (cuts_equal(totals->needs[i].cut, cut)) {
            return &totals->needs[i];
        }
    }
    return NULL;
}

static int compare_needs(const void *left, const void *right)
{
    return cuts_compare(((const CutNeed *)left)->cut, ((const CutNeed *)right)->cut);
}

static void add_to_totals(Advice *advice, const Profile *profile)
{
    Totals *totals = &advice->totals;
    double rows = (double)profile->total.rows;

    totals->tenants++;
    totals->rows += rows;
    totals->bytes += (double)profile->total.bytes;
    totals->oversized += fullness(advice, profile) > 1;
    for (Scheme scheme = 0; scheme < SCHEME_HASHED; scheme++) {
        totals->partitions[scheme] += profile->footprints[scheme].partitions;
    }
    for (int bits = 0; bits <= MOST_HASH_BITS; bits++) {
        double slices = ldexp(1, bits);

        totals->hashed_partitions[bits] += slices * (1 - pow(1 - 1 / slices, rows));
    }
    if (find_need(totals, profile->cut) == NULL) {
        ARENA_PUSH(advice->arena, totals->needs, totals->need_count, (CutNeed){profile->cut});
        qsort(totals->needs, totals->need_count, sizeof(CutNeed), compare_needs);
    }
    find_need(totals, profile->cut)->tenants++;
}

void advice_add(Advice *advice, const Profile *profile)
{
    add_to_totals(advice, profile);
    for (Scheme scheme = 0; scheme < SCHEME_HASHED; scheme++) {
        size_raise(&advice->largest[scheme], profile->footprints[scheme].largest);
    }
    size_raise(&advice->largest_tenant, profile->total);
    advice->has_estimates |= profile->is_estimate;
    rank(advice, &advice->fullest, fullness, profile);
    rank(advice, &advice->busiest, volume, profile);
    if (profile->crossing != INSTANT_END) {
        rank(advice, &advice->soonest, urgency, profile);
    }
}

Totals advice_copy_totals(const Advice *advice)
{
    Totals copy = advice->totals;

    copy.needs = ARENA_ARRAY(advice->arena, CutNeed, copy.need_count);
    for (size_t i = 0; i < copy.need_count; i++) {
        copy.needs[i] = advice->totals.needs[i];
    }
    return copy;
}

static void stretch(double *figure, double before, double factor)
{
    *figure = before + (*figure - before) * factor;
}

void advice_extrapolate(Advice *advice, const Totals *before, double factor)
{
    Totals *totals = &advice->totals;

    stretch(&totals->tenants, before->tenants, factor);
    stretch(&totals->rows, before->rows, factor);
    stretch(&totals->bytes, before->bytes, factor);
    stretch(&totals->oversized, before->oversized, factor);
    for (Scheme scheme = 0; scheme < SCHEME_HASHED; scheme++) {
        stretch(&totals->partitions[scheme], before->partitions[scheme], factor);
    }
    for (int bits = 0; bits <= MOST_HASH_BITS; bits++) {
        stretch(&totals->hashed_partitions[bits], before->hashed_partitions[bits], factor);
    }
    for (size_t i = 0; i < totals->need_count; i++) {
        CutNeed *need = &totals->needs[i];
        const CutNeed *earlier = find_need(before, need->cut);

        stretch(&need->tenants, earlier != NULL ? earlier->tenants : 0, factor);
    }
    advice->has_estimates = true;
}

/* A hash in the key gives every tenant as many slices as the largest one needs today. */
static Alternative hash_all(const Advice *advice)
{
    uint64_t needed = sizing_slices(advice->largest_tenant, advice->situation.target);
    int bits = MIN_OF(__builtin_ctzll(needed), MOST_HASH_BITS);
    uint64_t slices = (uint64_t)1 << bits;
    Footprint footprint = {size_scale(advice->largest_tenant, 1 / (double)slices),
                           advice->totals.hashed_partitions[bits]};

    return (Alternative){footprint, slices, slices};
}

Alternative advice_alternative(const Advice *advice, Scheme scheme)
{
    const Totals *totals = &advice->totals;
    double commonest = 0;

    if (scheme == SCHEME_HASHED) {
        return hash_all(advice);
    }

    Alternative found = {{advice->largest[scheme], totals->partitions[scheme]}};
    if (scheme == SCHEME_MONTHLY || scheme == SCHEME_DAILY) {
        Cut cut = {scheme == SCHEME_MONTHLY ? WIDTH_MONTH : WIDTH_DAY, 1};

        found.default_queries = found.most_queries = queries_per_year(cut);
    }
    for (size_t i = 0; scheme == SCHEME_ADVISED && i < totals->need_count; i++) {
        uint64_t queries = queries_per_year(totals->needs[i].cut);

        found.most_queries = MAX_OF(found.most_queries, queries);
        if (totals->needs[i].tenants > commonest) {
            commonest = totals->needs[i].tenants;
            found.default_queries = queries;
        }
    }
    return found;
}
