#include "cql/types/token.h"

enum { BLOCK_SIZE = 16, HALF_BLOCK = 8, COMPONENT_FRAMING = 3 };

static const uint64_t multipliers[2] = {0x87c37b91114253d5, 0x4cf5ad432745937f};

static uint64_t rotate(uint64_t value, unsigned bits)
{
    return value << bits | value >> (64 - bits);
}

static uint64_t scramble(uint64_t word, size_t lane)
{
    return rotate(word * multipliers[lane], lane == 0 ? 31 : 33) * multipliers[1 - lane];
}

static uint64_t avalanche(uint64_t hash)
{
    hash = (hash ^ hash >> 33) * 0xff51afd7ed558ccd;
    hash = (hash ^ hash >> 33) * 0xc4ceb9fe1a85ec53;
    return hash ^ hash >> 33;
}

static uint64_t little_endian_word(const uint8_t *data)
{
    return __builtin_bswap64(big_endian_load(data, HALF_BLOCK));
}

/* Murmur3 x64-128, except that the bytes after the last block are signed, as Java's are. */
static int64_t murmur3(Bytes key)
{
    uint64_t first = 0;
    uint64_t second = 0;
    uint64_t tail[2] = {0};
    Bytes rest = key;

    for (; rest.size >= BLOCK_SIZE; rest = bytes_after(rest, BLOCK_SIZE)) {
        first ^= scramble(little_endian_word(rest.data), 0);
        first = (rotate(first, 27) + second) * 5 + 0x52dce729;
        second ^= scramble(little_endian_word(rest.data + HALF_BLOCK), 1);
        second = (rotate(second, 31) + first) * 5 + 0x38495ab5;
    }
    for (size_t i = 0; i < rest.size; i++) {
        uint64_t extended = (uint64_t)big_endian_load_signed(rest.data + i, 1);

        tail[i / HALF_BLOCK] ^= extended << (i % HALF_BLOCK * 8);
    }
    first ^= scramble(tail[0], 0) ^ key.size;
    second ^= scramble(tail[1], 1) ^ key.size;
    first += second;
    second += first;
    return (int64_t)(avalanche(first) + avalanche(second));
}

void partition_key_join(const Cell *key, size_t count, Buffer *out)
{
    if (count == 1) {
        buffer_add(out, key[0]);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        buffer_add_integer(out, 2, key[i].size);
        buffer_add(out, key[i]);
        buffer_add_byte(out, 0);
    }
}

int64_t token_of_partition(const Cell *key, size_t count)
{
    Buffer joined = {0};

    if (count > 1) {
        partition_key_join(key, count, &joined);
    }

    int64_t token = murmur3(count > 1 ? buffer_bytes(&joined) : key[0]);
    buffer_destroy(&joined);
    return token == INT64_MIN ? INT64_MAX : token;
}

void token_add_position(int64_t token, Buffer *out)
{
    buffer_add_integer(out, sizeof token, (uint64_t)token ^ (uint64_t)INT64_MIN);
}

int64_t token_at_position(Bytes position)
{
    uint8_t padded[sizeof(int64_t)] = {0};

    for (size_t i = 0; i < MIN_OF(position.size, sizeof padded); i++) {
        padded[i] = position.data[i];
    }
    return (int64_t)(big_endian_load(padded, sizeof padded) ^ (uint64_t)INT64_MIN);
}

size_t partition_key_size(const Cell *key, size_t count)
{
    return cells_size(key, count) + (count > 1 ? count * COMPONENT_FRAMING : 0);
}
