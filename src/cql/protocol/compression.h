/* Compresses and decompresses frame bodies with LZ4 or Snappy, for clients that ask for it. */
#ifndef PAIL_CQL_PROTOCOL_COMPRESSION_H
#define PAIL_CQL_PROTOCOL_COMPRESSION_H

#include "runtime/buffer.h"

typedef enum Compression { COMPRESSION_NONE, COMPRESSION_LZ4, COMPRESSION_SNAPPY } Compression;

/* Appends the compressed body. */
void compression_pack(Compression compression, Bytes body, Buffer *out);

/* False if the bytes are damaged, or stand for more than `largest`. The body is in the arena. */
bool compression_unpack(Compression compression, Bytes packed, size_t largest, Arena *arena,
                        Bytes *body);

#endif
