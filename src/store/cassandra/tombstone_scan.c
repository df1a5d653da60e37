/*
 * CQL cannot tell where tombstones are, so a range is cut by its keys' values: by one hexadecimal
 * digit of a column's ordinal (see split_points.h) at a time, and by the next column once a piece
 * has only one value. Each piece is taken from what is left of the range, so the pieces cover all
 * of it whatever the split points are. A poor split point costs only time.
 */
#include "store/cassandra/tombstone_scan.h"

#include "cql/protocol/reply.h"
#include "store/cassandra/split_points.h"

/* The search goes two levels deeper for each byte that the keys among the tombstones share. */
enum { DIGIT_BITS = 4, MOST_DEPTH = 512, EQUAL = -1 };

typedef struct Search {
    const Schema *relation;
    bool reverse;
    PieceReader *read;
    void *context;
    bool has_enough;
} Search;

/* The keys that start with `equal`, and whose next cell's ordinal starts with `digits`. */
typedef struct Branch {
    const Cell *equal;
    size_t column;
    Bytes digits; /* two in a byte */
    size_t digit_count;
    int depth;
} Branch;

bool error_is_tombstone_overflow(const Error *error)
{
    return error_code(error) == SERVER_READ_FAILURE &&
           strstr(error->message, "TOO_MANY_TOMBSTONES") != NULL;
}

/* Returns `equal` and then the branch's lowest value, or NULL if the type has no value so high. */
static const Cell *lowest_cells(const Search *search, const Branch *branch, Arena *arena)
{
    const Type *type = schema_row_columns(search->relation)[branch->column].type;
    Cell *cells = ARENA_ARRAY(arena, Cell, branch->column + 1);

    for (size_t i = 0; i < branch->column; i++) {
        cells[i] = branch->equal[i];
    }
    cells[branch->column] = split_point_value(type, branch->digits, arena);
    return cell_has_value(cells[branch->column]) ? cells : NULL;
}

/* EQUAL gives the keys that have the branch's lowest value itself. */
static Branch child_of(const Search *search, const Branch *branch, int digit, Arena *arena)
{
    if (digit == EQUAL) {
        return (Branch){lowest_cells(search, branch, arena), branch->column + 1,
                        .depth = branch->depth + 1};
    }

    size_t last = branch->digit_count / 2;
    uint8_t *digits = ARENA_ARRAY(arena, uint8_t, last + 1);

    for (size_t i = 0; i < branch->digits.size; i++) {
        digits[i] = branch->digits.data[i];
    }
    digits[last] |= (uint8_t)(branch->digit_count % 2 == 0 ? digit << DIGIT_BITS : digit);
    return (Branch){branch->equal, branch->column, bytes_of(digits, last + 1),
                    branch->digit_count + 1, branch->depth + 1};
}

/* The bound between the children `digit` and `digit + 1`. */
static KeyBound bound_above(const Search *search, const Branch *branch, int digit, Arena *arena)
{
    bool descending = schema_row_columns(search->relation)[branch->column].descending;
    Branch next = digit == EQUAL ? *branch : child_of(search, branch, digit + 1, arena);
    const Cell *cells = lowest_cells(search, &next, arena);

    if (cells == NULL) {
        return descending ? key_range_all().start : key_range_all().end;
    }
    return key_bound(search->relation, cells, branch->column + 1, (digit == EQUAL) != descending,
                     arena);
}

/* Removes from `rest`, and returns, the part that the read meets before the bound. */
static KeyRange take_piece(KeyRange *rest, KeyBound bound, bool reverse)
{
    KeyRange before = key_range_intersect(*rest, (KeyRange){key_range_all().start, bound});
    KeyRange after = key_range_intersect(*rest, (KeyRange){bound, key_range_all().end});

    *rest = reverse ? before : after;
    return reverse ? after : before;
}

static bool ranges_equal(KeyRange left, KeyRange right)
{
    return bytes_equal(left.start.order, right.start.order) &&
           bytes_equal(left.end.order, right.end.order);
}

static Status narrow(Search *search, const Branch *branch, KeyRange range, Error *error)
{
    if (branch->column == search->relation->clustering_count || branch->depth == MOST_DEPTH ||
        (branch->column > 0 && branch->equal == NULL)) {
        error_add_context(error,
                          "%s.%s has more tombstones in one place than a read may pass: raise "
                          "tombstone_failure_threshold until compaction has removed them",
                          search->relation->keyspace, search->relation->name);
        return STATUS_FAILED;
    }

    ScopedArena arena = {.is_small = true};
    bool rises = schema_row_columns(search->relation)[branch->column].descending == search->reverse;
    KeyRange rest = range;

    for (int turn = 0; turn <= TOMBSTONE_SCAN_PIECES && !search->has_enough; turn++) {
        int digit = rises ? turn - 1 : TOMBSTONE_SCAN_PIECES - 1 - turn;
        KeyRange piece = rest;

        if (turn < TOMBSTONE_SCAN_PIECES) {
            piece =
                take_piece(&rest, bound_above(search, branch, rises ? digit : digit - 1, &arena),
                           search->reverse);
        }
        if (key_range_is_empty(piece)) {
            continue;
        }

        Status status = ranges_equal(piece, range)
                            ? STATUS_FAILED
                            : search->read(search->context, piece, &search->has_enough, error);

        if (status != STATUS_OK && error_is_tombstone_overflow(error)) {
            Branch child = child_of(search, branch, digit, &arena);

            status = narrow(search, &child, piece, error);
        }
        TRY(status);
    }
    return STATUS_OK;
}

Status tombstone_scan_read(const Schema *relation, KeyRange range, bool reverse, PieceReader *read,
                           void *context, Error *error)
{
    return narrow(&(Search){relation, reverse, read, context}, &(Branch){0}, range, error);
}
