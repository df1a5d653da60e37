/* Prints cells. value_parse reads each form back as the same value. */
#ifndef PAIL_CQL_TEXT_VALUE_FORMAT_H
#define PAIL_CQL_TEXT_VALUE_FORMAT_H

#include "cql/types/cell.h"
#include "cql/types/type.h"

/* Plain text; JSON for a type with members; nothing for null. False if the cell is malformed. */
bool value_format(const Type *type, Cell cell, Buffer *out);

/* One JSON value. False if the cell is malformed. */
bool value_format_json(const Type *type, Cell cell, Buffer *out);

/* The same, but a zero-length value that is no text is 0x, where those give nothing, as for null.
 */
bool value_export(const Type *type, Cell cell, Buffer *out);
bool value_export_json(const Type *type, Cell cell, Buffer *out);

#endif
