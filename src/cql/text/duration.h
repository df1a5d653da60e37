/* Converts CQL durations between their encoding and text such as 1y2mo3d4h or P1Y2M3DT4H. */
#ifndef PAIL_CQL_TEXT_DURATION_H
#define PAIL_CQL_TEXT_DURATION_H

#include "runtime/buffer.h"

bool duration_parse(Bytes text, Buffer *out);
bool duration_format(Bytes value, Buffer *out);

#endif
