#include "store/sqlite/row_format.h"

typedef enum Kind {
    KIND_ABSENT,
    KIND_VALUE, /* with the marker's stamp */
    KIND_STAMPED_VALUE,
    KIND_TOMBSTONE,
} Kind;

enum { KIND_BITS = 2, KIND_MASK = 3 };

/* Unset if the cell was never written, and null for a tombstone. */
typedef struct RecordCell {
    Cell cell;
    Stamp stamp;
} RecordCell;

static void write_stamp(Stamp stamp, Buffer *out)
{
    buffer_add_integer(out, sizeof stamp.written, (uint64_t)stamp.written);
    buffer_add_varying(out, stamp.expires);
}

static inline Stamp read_stamp(Reader *reader)
{
    Stamp stamp = {.written = (int64_t)reader_integer(reader, sizeof stamp.written)};

    stamp.expires = reader_varying(reader);
    return stamp;
}

static int compare_stamps(Stamp left, Stamp right)
{
    if (left.written != right.written) {
        return left.written < right.written ? -1 : 1;
    }
    /* On a tie the later expiry wins, and any expiry beats none. */
    return (left.expires > right.expires) - (left.expires < right.expires);
}

static inline void write_cell(RecordCell stamped, Stamp marker, Buffer *out)
{
    Kind kind = cell_is_unset(stamped.cell) ? KIND_ABSENT : KIND_TOMBSTONE;

    if (cell_has_value(stamped.cell)) {
        kind = compare_stamps(stamped.stamp, marker) == 0 ? KIND_VALUE : KIND_STAMPED_VALUE;
    }
    buffer_add_varying(out, stamped.cell.size << KIND_BITS | kind);
    if (kind >= KIND_STAMPED_VALUE) {
        write_stamp(stamped.stamp, out);
    }
    buffer_add(out, stamped.cell);
}

/* A record that ends early lacks the remaining cells, so a column can be added at the end. */
static inline RecordCell read_cell(Reader *reader, Stamp marker)
{
    uint64_t tag = reader->rest.size > 0 ? reader_varying(reader) : KIND_ABSENT;
    Kind kind = (Kind)(tag & KIND_MASK);
    RecordCell stamped = {kind == KIND_ABSENT ? CELL_UNSET : CELL_NULL, marker};

    if (kind >= KIND_STAMPED_VALUE) {
        stamped.stamp = read_stamp(reader);
    }
    if (kind == KIND_VALUE || kind == KIND_STAMPED_VALUE) {
        stamped.cell = reader_take(reader, tag >> KIND_BITS);
    }
    return stamped;
}

void record_encode(const Cell *row, size_t count, Stamp stamp, Buffer *out)
{
    write_stamp(stamp, out);
    for (size_t i = 0; i < count; i++) {
        write_cell((RecordCell){row[i], stamp}, stamp, out);
    }
}

/* The later write wins. On a tie a tombstone does, then the later expiry, then the larger value. */
static RecordCell pick_winner(RecordCell left, RecordCell right)
{
    if (cell_is_unset(left.cell) || cell_is_unset(right.cell)) {
        return cell_is_unset(left.cell) ? right : left;
    }
    if (left.stamp.written == right.stamp.written &&
        cell_has_value(left.cell) != cell_has_value(right.cell)) {
        return cell_has_value(left.cell) ? right : left;
    }

    int order = compare_stamps(left.stamp, right.stamp);
    if (order == 0) {
        order = bytes_compare(left.cell, right.cell);
    }
    return order >= 0 ? left : right;
}

bool record_merge(Bytes left, Bytes right, Buffer *out)
{
    Reader ours = reader_of(left);
    Reader theirs = reader_of(right);
    Stamp our_marker = read_stamp(&ours);
    Stamp their_marker = read_stamp(&theirs);
    Stamp marker = compare_stamps(our_marker, their_marker) >= 0 ? our_marker : their_marker;

    write_stamp(marker, out);
    while (ours.rest.size > 0 || theirs.rest.size > 0) {
        RecordCell our_cell = read_cell(&ours, our_marker);
        RecordCell their_cell = read_cell(&theirs, their_marker);

        write_cell(pick_winner(our_cell, their_cell), marker, out);
    }
    return !ours.failed && !theirs.failed;
}

bool record_purge(Bytes record, size_t key_count, int64_t timestamp, Buffer *out)
{
    Reader reader = reader_of(record);
    Stamp marker = read_stamp(&reader);

    write_stamp(marker, out);
    for (size_t i = 0; reader.rest.size > 0; i++) {
        RecordCell stamped = read_cell(&reader, marker);

        if (i >= key_count && stamped.stamp.written <= timestamp) {
            stamped.cell = CELL_UNSET;
        }
        write_cell(stamped, marker, out);
    }
    return !reader.failed;
}

int64_t record_written(Bytes record)
{
    Reader reader = reader_of(record);

    return read_stamp(&reader).written;
}

static bool has_expired(Stamp stamp, uint64_t now)
{
    return stamp.expires != 0 && stamp.expires <= now;
}

bool record_decode(Bytes record, size_t key_count, uint64_t now, Cell *row, Stamp *stamps,
                   size_t count, bool *alive)
{
    Reader reader = reader_of(record);
    Stamp marker = read_stamp(&reader);

    *alive = !has_expired(marker, now);
    for (size_t i = 0; i < count; i++) {
        RecordCell stamped = read_cell(&reader, marker);
        bool present = cell_has_value(stamped.cell);

        if (i >= key_count) {
            present = present && !has_expired(stamped.stamp, now);
            *alive |= present;
        } else if (!present) {
            return false;
        }
        row[i] = present ? stamped.cell : CELL_NULL;
        if (stamps != NULL) {
            stamps[i] = stamped.stamp;
        }
    }
    return reader_done(&reader);
}
