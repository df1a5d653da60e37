/* Reads what is on record of a subject, and asks the policy. All calls may yield. */
#ifndef PAIL_AUTOPILOT_JUDGE_H
#define PAIL_AUTOPILOT_JUDGE_H

#include "autopilot/desk.h"
#include "autopilot/ledger.h"

/* Set the first four. */
typedef struct Hearing {
    Desk *desk;
    Subject subject;
    const Cell *tenant;
    Arena *arena;

    Route route;
    Layout live; /* of the bucket */
    Decision decision;
    bool is_confirmed;  /* the bucket has just been counted, or there is none */
    bool awaits_switch; /* it is too full, but reads do not use it yet */
} Hearing;

/* Counts the bucket again only if it has grown much since that was last done, or if told to. */
Status judge_subject(Hearing *hearing, bool must_count, Error *error);

/* After a move of the span: forgets the buckets that are gone, and files those that need more. */
Status judge_span(const Hearing *hearing, Span starts, Error *error);

/* MEASURE_SLOTS, or nothing. Does not yield. */
Decision judge_slots(const Dossier *dossier, Size target);

#endif
