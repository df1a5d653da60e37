/* Creates, adopts, changes and drops tables. */
#ifndef PAIL_ADMIN_TABLES_H
#define PAIL_ADMIN_TABLES_H

#include "admin/move_request.h"
#include "admin/table_settings.h"
#include "cql/parser/ddl.h"

typedef struct CreateRequest {
    Ddl ddl;
    TableSettings settings;
    bool accepts_existing; /* a table of that name with the same columns is no failure */
} CreateRequest;

typedef struct CreateResult {
    Definition definition;
    const char *name;
    bool existed; /* so nothing was changed */
} CreateResult;

Status admin_create(Admin *admin, const CreateRequest *request, CreateResult *result, Error *error);

typedef struct AdoptRequest {
    const char *keyspace;
    const char *name;
    TableSettings settings;
    bool accepts_existing; /* a table that was adopted with the same settings is no failure */
    bool is_dry_run;       /* only reads the origin, and gives the definition that it would get */
} AdoptRequest;

Status admin_adopt(Admin *admin, const AdoptRequest *request, CreateResult *result, Error *error);

typedef struct SetRequest {
    Table *table;
    TableSettings settings;
    int32_t key_ttl; /* see Definition */
    const char *key_ttl_text;
    MoveOptions options; /* of the move that changes the default width */
} SetRequest;

/*
 * Tells each change as a result, except that of the width. `move->id` is 0 if that needs no move.
 */
Status admin_set(Admin *admin, const SetRequest *request, Move *move, Error *error);

typedef struct DropRequest {
    const char *name; /* the full name; the table may be half made or half dropped */
    bool keeps_origin;
    bool drops_origin;
} DropRequest;

Status admin_drop(Admin *admin, const DropRequest *request, Error *error);

#endif
