/*
 * Divides a pass into work units, which workers claim, each with its own checkpoint. A table-wide
 * move has one for each range of tenants, and any other move has one for its tenant. Planning adds
 * one for each stretch of a large tenant's time. A claim only saves work: two workers on one unit
 * do no harm, and the one whose checkpoint is refused stops.
 */
#ifndef PAIL_MOVE_RECORD_WORK_UNIT_H
#define PAIL_MOVE_RECORD_WORK_UNIT_H

#include "move/record/move.h"

typedef struct Checkpoint {
    Bytes tenant;  /* the current tenant's registry key; empty at the start */
    bool finished; /* that tenant is done */
    Bytes after;   /* the cells of the last clustering key that is done, packed */
    Bytes planner;
    Bytes draft;              /* the last archive object's record, which may not be stored yet */
    int64_t first_generation; /* not 0 once the tenant's plan is fixed */
} Checkpoint;

typedef struct WorkUnit {
    Bytes key;
    size_t range;
    Bytes tenant; /* its registry key; empty for a range of tenants */
    bool is_stretch;
    Span span;

    int64_t owner; /* a process, or 0 */
    bool done;
    Checkpoint checkpoint;
    Findings findings;
    uint64_t rate; /* of its owner, in rows a second */
    int64_t record_version;
} WorkUnit;

typedef struct WorkUnits {
    WorkUnit *items;
    size_t count;
    size_t done_count;
    Findings findings; /* of them all */
} WorkUnits;

WorkUnit work_unit_copy(const WorkUnit *unit, Arena *arena);

/*
 * Reads the work units of the move's current pass, in the arena. STATUS_CONFLICT if the move is in
 * a later step by now. This and the calls below may yield.
 */
Status work_units_read(Store *store, const Move *move, Arena *arena, WorkUnits *units,
                       Error *error);

/* A compare-and-set against the record version, which it updates. */
Status work_unit_write(Store *store, const MoveSpec *spec, WorkUnit *unit, Error *error);

/* Does nothing if the unit exists already. */
Status work_unit_add_stretch(Store *store, const MoveSpec *spec, Bytes tenant, Span span,
                             Error *error);

Status work_units_remove(Store *store, const MoveSpec *spec, Error *error);

#endif
