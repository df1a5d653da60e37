/* An INSERT, UPDATE or DELETE of a managed table, as actions on its rows. */
#ifndef PAIL_TRANSLATE_EDIT_H
#define PAIL_TRANSLATE_EDIT_H

#include "table/batch.h"
#include "translate/reach.h"

/* A value that goes to the database with each row. */
typedef struct Operand {
    const Term *term;
    const Type *type;
    bool is_reference;
} Operand;

typedef struct Edit {
    Table *table;
    const Dml *dml;
    Where where;
    const Term **key;    /* of an INSERT that names its columns */
    Operation operation; /* without its values */
    Operand *operands;
    size_t operand_count;
} Edit;

/* Fails as where_compile does. Borrows the table and the statement. */
Status edit_compile(Table *table, const Dml *dml, Arena *arena, Edit *edit, Error *error);

/* Appends the actions. `timestamp` is for a statement that has none. May yield. */
Status edit_add_actions(const Edit *edit, const Evaluator *evaluator, int64_t timestamp,
                        Actions *actions, Error *error);

#endif
