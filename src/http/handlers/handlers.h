/*
 * What the routes run, by the file that has each. The caller has been admitted, the parameters'
 * names checked, and the path's table opened. All may yield. openapi.json is their contract.
 */
#ifndef PAIL_HTTP_HANDLERS_HANDLERS_H
#define PAIL_HTTP_HANDLERS_HANDLERS_H

#include "http/call.h"
#include "move/record/move.h"

typedef Status Handler(Call *call, Error *error);

/* pages.c */
Handler pages_index, pages_asset, pages_openapi;

/* operations.c */
Handler operations_health, operations_readiness, operations_metrics, operations_me,
    operations_status, operations_audit;

/* tables.c */
Handler tables_list, tables_create, tables_show, tables_change, tables_drop;

/* Whether the path's table, which could not be opened, is half made or half dropped. */
bool tables_is_unfinished(Call *call);

/* events.c, and ingest.c */
Handler events_list, events_latest, events_export, events_erase, ingest_events;

/* layouts.c */
Handler layouts_tenants, layouts_partitions, layouts_buckets, layouts_widths;

/* start_moves.c */
Handler changes_width, changes_split, changes_migrate, changes_release;

/* moves.c */
Handler moves_list, moves_show, moves_rate, moves_act;

/* autopilot.c */
Handler autopilot_overview, autopilot_decisions, autopilot_apply_case, autopilot_advise,
    autopilot_apply;

/* The rest are shared between handlers. This begins the answer to a request that starts moves. */
void moves_begin_answer(Call *call);

/* Appends the move to the answer's `moves`, with how it is getting on. */
Status moves_add_move(Call *call, const Move *move, Error *error);

/* Waits a few seconds for the switch. If that takes longer, the answer is a 202. */
Status changes_default_width(Call *call, Width width, Error *error);

#endif
