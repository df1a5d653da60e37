/*
 * Sums up tenants' profiles into the advice for a table: totals, rankings, and how other bucketing
 * schemes would compare. It takes bounded memory. No I/O and no clock.
 */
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

/* Set the first three, and zero the rest. */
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
    bool is_partial;        /* time ran out before every tenant was measured */
    double coverage;        /* the fraction of tenants measured, if known; otherwise 1 */
    uint64_t known_largest; /* in bytes, as the database reports it; 0 if it does not */
} Advice;

/* Copies what it keeps of the profile. */
void advice_add(Advice *advice, const Profile *profile);

/* Scales up a sample: multiplies by `factor` what was added since the totals were `before`. */
void advice_extrapolate(Advice *advice, const Totals *before, double factor);
Totals advice_copy_totals(const Advice *advice);

typedef struct Alternative {
    Footprint footprint;
    uint64_t default_queries; /* to read a year of a tenant with the most common cut */
    uint64_t most_queries;    /* to read a year of the tenant that needs the most */
} Alternative;

/* How the table would look under a scheme. The query counts are 0 for SCHEME_PRESENT. */
Alternative advice_alternative(const Advice *advice, Scheme scheme);

typedef Status ProfileVisitor(void *context, const Profile *profile, Error *error);

#endif
