#include "table/mirror.h"

#include "layout/packing.h"
#include "table/bounds.h"
#include "table/control.h"
#include "table/notes.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    SLOT_COUNT = 1024,
    TABLE_ID_SIZE = 16,
    MOST_RANGES = 1000, /* in a note; for more, the stretch that holds them all is compared */
    MOST_READ = 1000,
    FAILURE_MARK = 'f',
    WRITER_MARK = 'w',
};

/* A move that this node has written to. */
typedef struct Slot {
    char table_id[TABLE_ID_SIZE];
    int64_t generation; /* 0 if the slot is free */
    uint64_t lease;
    bool owes_note;
} Slot;

struct MirroredMoves {
    Slot slots[SLOT_COUNT];
};

static Topic topic_of(const char *table_id, int64_t generation, Arena *arena)
{
    return (Topic){table_id, "mirroring", cell_of_bigint(arena, generation)};
}

static Bytes note_key(uint8_t mark, int64_t first, int64_t second, Arena *arena)
{
    Buffer key = {0};

    buffer_add_byte(&key, mark);
    note_key_add(&key, first);
    note_key_add(&key, second);
    return buffer_finish(&key, arena);
}

/* Releases the object. */
static Status put(Node *node, const char *table_id, int64_t generation, uint8_t mark,
                  int64_t number, json_t *object, Error *error)
{
    Arena arena = {.is_small = true};
    Status status =
        note_put(node->store, topic_of(table_id, generation, &arena),
                 note_key(mark, node->entry.id, number, &arena), memory_check(object), error);

    arena_destroy(&arena);
    return status;
}

static Status pay_note(Node *node, Slot *slot, Error *error)
{
    Slot owed = *slot;

    if (!owed.owes_note) {
        return STATUS_OK;
    }
    TRY(put(node, owed.table_id, owed.generation, FAILURE_MARK, clock_write_time(), json_object(),
            error));
    slot->owes_note &= slot->generation != owed.generation;
    return STATUS_OK;
}

static bool is_mirrored(const Passage *passage, Span span)
{
    return passage->stage >= STAGE_MIRRORED && passage->stage <= STAGE_SWITCHED &&
           !passage->expires && layout_find(passage->source, span, false) != NULL;
}

static Slot *slot_of(Node *node, int64_t generation)
{
    if (node->mirrored == NULL) {
        node->mirrored = memory_new(1, sizeof *node->mirrored);
    }
    return &node->mirrored->slots[generation % SLOT_COUNT];
}

/* A node whose lease broke may have been taken for dead, and its note removed. */
static Status note_writer(Table *table, int64_t generation, Error *error)
{
    Node *node = table->node;
    Slot *slot = slot_of(node, generation);
    Slot noted = {.generation = generation, .lease = node_lease(node)};
    json_t *object;

    if (slot->generation == generation && slot->lease == noted.lease) {
        return STATUS_OK;
    }
    TRY(pay_note(node, slot, error));
    snprintf(noted.table_id, sizeof noted.table_id, "%s", table->definition.id);
    object = memory_check(json_object());
    field_set_integer(object, "writer", node->entry.id);
    TRY(put(node, noted.table_id, generation, WRITER_MARK, (int64_t)noted.lease, object, error));
    if (!slot->owes_note) {
        *slot = noted;
    }
    return STATUS_OK;
}

Status mirror_begin(Table *table, const Route *route, Span span, Error *error)
{
    for (size_t i = 0; i < route->passage_count; i++) {
        if (is_mirrored(&route->passages[i], span)) {
            TRY(note_writer(table, route->passages[i].generation, error));
        }
    }
    return STATUS_OK;
}

static json_t *describe_failure(const Table *table, const Cell *tenant, const KeyRange *ranges,
                                size_t count)
{
    json_t *object = memory_check(json_object());
    Arena arena = {.is_small = true};
    Buffer packed = {0};

    for (size_t i = 0; i < count; i++) {
        Buffer range = {0};

        key_range_pack(ranges[i], &range);
        bytes_pack(&packed, buffer_finish(&range, &arena));
    }
    field_set_bytes(object, "tenant", registry_key(table, tenant, &arena));
    field_set_bytes(object, "ranges", buffer_finish(&packed, &arena));
    arena_destroy(&arena);
    return object;
}

void mirror_note_failure(Table *table, const Cell *tenant, const Route *route, Span span,
                         const KeyRange *ranges, size_t count)
{
    Node *node = table->node;
    Error unused; /* the write's own failure says more */

    for (size_t i = 0; i < route->passage_count; i++) {
        int64_t generation = route->passages[i].generation;

        if (is_mirrored(&route->passages[i], span) &&
            put(node, table->definition.id, generation, FAILURE_MARK, clock_write_time(),
                describe_failure(table, tenant, ranges, count), &unused) != STATUS_OK) {
            Slot *slot = slot_of(node, generation);

            *slot = (Slot){.generation = generation, .owes_note = true};
            snprintf(slot->table_id, sizeof slot->table_id, "%s", table->definition.id);
        }
    }
}

void mirror_note_failed_writes(Table *table, const Route *route, Span span, const Write *writes,
                               size_t count)
{
    const Schema *schema = table->schema;
    Arena arena = {0};
    KeyRange *ranges = ARENA_ARRAY(&arena, KeyRange, count);

    for (size_t i = 0; i < count; i++) {
        ranges[i] = writes[i].row == NULL ? writes[i].operation->range
                                          : key_range_of_prefix(schema, writes[i].row,
                                                                schema->clustering_count, &arena);
    }
    if (count > MOST_RANGES) {
        ranges[0] = bounds_of_span(table, span, &arena);
        count = 1;
    }
    mirror_note_failure(table, writes->partition, route, span, ranges, count);
    arena_destroy(&arena);
}

Status mirror_flush(Node *node, Error *error)
{
    for (size_t i = 0; node->mirrored != NULL && i < SLOT_COUNT; i++) {
        TRY(pay_note(node, &node->mirrored->slots[i], error));
    }
    return STATUS_OK;
}

/* A note that stays has the move compare all its rows again. */
void mirror_leave(Node *node)
{
    MirroredMoves *moves = node->mirrored;
    Arena arena = {0};
    Error unused;
    Status status = STATUS_OK;
    NoteRange own = {
        .from = note_key(WRITER_MARK, node->entry.id, 0, &arena),
        .to = note_key(WRITER_MARK, node->entry.id, INT64_MAX, &arena),
    };

    node->mirrored = NULL;
    for (size_t i = 0; moves != NULL && status == STATUS_OK && i < SLOT_COUNT; i++) {
        const Slot *slot = &moves->slots[i];

        if (slot->generation != 0 && !slot->owes_note) {
            own.topic = topic_of(slot->table_id, slot->generation, &arena);
            status = notes_erase(node->store, own, &unused);
        }
    }
    arena_destroy(&arena);
    free(moves);
}

typedef struct Reading {
    Table *table;
    Arena *arena;
    MirrorFailures *failures;
    int64_t *writers; /* for each of those: a node, or 0 */
    size_t writer_count;
} Reading;

static Status add_note(void *context, Bytes key, Fields *fields, Error *error)
{
    Reading *reading = context;
    MirrorFailures *failures = reading->failures;
    Arena *arena = fields->arena = reading->arena;
    MirrorFailure failure = {arena_copy(arena, key),
                             registry_tenant(reading->table, field_bytes(fields, "tenant"), arena)};
    Reader reader = reader_of(field_bytes(fields, "ranges"));

    while (reader.rest.size > 0 && !fields->damaged) {
        KeyRange range;

        fields->damaged =
            !key_range_unpack(reading->table->schema, bytes_unpack(&reader), arena, &range);
        ARENA_PUSH(arena, failure.ranges, failure.range_count, range);
    }
    ARENA_PUSH(arena, failures->items, failures->count, failure);
    ARENA_PUSH(arena, reading->writers, reading->writer_count, field_integer(fields, "writer"));
    return fields->damaged ? CONTROL_DAMAGED(error, "a failed write") : STATUS_OK;
}

/* A writer is on the roster before its note is written, so the roster is read second. */
Status mirror_read_failures(Table *table, int64_t generation, Arena *arena,
                            MirrorFailures *failures, Error *error)
{
    NoteRange notes = {topic_of(table->definition.id, generation, arena), .limit = MOST_READ};
    Reading reading = {table, arena, failures};
    Roster roster = {0};
    size_t kept = 0;

    *failures = (MirrorFailures){0};
    TRY(notes_each(table->store, notes, add_note, &reading, error));
    TRY(failures->count > 0 ? roster_read(table->store, arena, &roster, error) : STATUS_OK);
    failures->is_cut_short = failures->count == MOST_READ;
    for (size_t i = 0; i < reading.writer_count; i++) {
        if (roster_find(roster, reading.writers[i]) != NULL) {
            failures->has_writers = true;
        } else {
            failures->items[kept++] = failures->items[i];
        }
    }
    failures->count = kept;
    return STATUS_OK;
}

Status mirror_forget_failure(Table *table, int64_t generation, const MirrorFailure *failure,
                             Error *error)
{
    Arena arena = {.is_small = true};
    Status status = note_put(table->store, topic_of(table->definition.id, generation, &arena),
                             failure->note, NULL, error);

    arena_destroy(&arena);
    return status;
}

Status mirror_forget_all(Table *table, int64_t generation, Error *error)
{
    Arena arena = {.is_small = true};
    Status status = notes_erase(
        table->store, (NoteRange){topic_of(table->definition.id, generation, &arena)}, error);

    arena_destroy(&arena);
    return status;
}
