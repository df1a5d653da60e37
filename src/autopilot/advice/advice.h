/* The profiles of a table's tenants, summed up in bounded memory. No I/O and no clock. */
#ifndef PAIL_AUTOPILOT_ADVICE_ADVICE_H
#define PAIL_AUTOPILOT_ADVICE_ADVICE_H

#include "autopilot/advice/tenant_profile.h"

enum { RANKED_COUNT = 10, MOST_HASH_BITS = 24 };

extern const char *const scheme_names[SCHEME_COUNT];

typedef struct Ranking {
    Profile items[RANKED_COUNT];
    size_t count;
} Ranking;

typedef struct CutNeed {
    Cut cut;
    double tenants;
} CutNeed;

/* The sums over some tenants. */
typedef struct Totals {
    double tenants;
    double rows;
    double bytes;
    double oversized; /* tenants that have a partition over the target */
    double partitions[SCHEME_HASHED];
    double hashed_partitions[MOST_HASH_BITS + 1];
    CutNeed *needs; /* the widest first */
    size_t need_count;
} Totals;

/* Starts zeroed, but for the first three. */
typedef struct Advice {
    Arena *arena;
    Situation situation;
    Width widest;

    Totals totals;
    Size largest[SCHEME_HASHED];
    Size largest_tenant;
    Ranking fullest;
    Ranking soonest;
    Ranking busiest;
    bool has_estimates;
    bool is_partial;        /* the time was up before every tenant was measured */
    double coverage;        /* the share that was, where that can be told; otherwise 1 */
    uint64_t known_largest; /* in bytes, as the database reports it; 0 if it does not */
} Advice;

/* Copies what it keeps of the profile. */
void advice_add(Advice *advice, const Profile *profile);

/* The tenants that were added since the totals were `before` stand for `factor` times as many. */
void advice_extrapolate(Advice *advice, const Totals *before, double factor);
Totals advice_copy_totals(const Advice *advice);

typedef struct Alternative {
    Footprint footprint;
    uint64_t default_queries; /* for a year of a tenant with the most common cut */
    uint64_t most_queries;    /* and of the one that needs the most */
} Alternative;

/* Not for SCHEME_PRESENT's queries, which are 0. */
Alternative advice_alternative(const Advice *advice, Scheme scheme);

typedef Status ProfileVisitor(void *context, const Profile *profile, Error *error);

#endif
