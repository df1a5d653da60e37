/* Spans, sizes and buckets in pail's own stored formats. Damage fails the reader. */
#ifndef PAIL_LAYOUT_PACKING_H
#define PAIL_LAYOUT_PACKING_H

#include "layout/sizing.h"
#include "runtime/buffer.h"
#include "runtime/byte_reader.h"

void span_pack(Buffer *out, Span span);
void size_pack(Buffer *out, Size size);
void cut_pack(Buffer *out, Cut cut);
void bucket_pack(Buffer *out, const Bucket *bucket);

/* With its length in front. Unpacking borrows. */
void bytes_pack(Buffer *out, Bytes bytes);

Span span_unpack(Reader *reader);
Size size_unpack(Reader *reader);
Cut cut_unpack(Reader *reader);
Bucket bucket_unpack(Reader *reader);
Bytes bytes_unpack(Reader *reader);

/* A number from `least` to `most`. */
size_t count_unpack(Reader *reader, size_t least, size_t most);

#endif
