#include "autopilot/pilot.h"

#include "autopilot/bookkeeping.h"
#include "autopilot/patrol.h"
#include "autopilot/review.h"
#include "autopilot/seat.h"
#include "table/shelf.h"

enum { ROUND_PERIOD = 400, CLAIM_PERIOD = 2000, CASES_PER_ROUND = 100 };

#define DOCKET_PERIOD MILLIS_PER_MINUTE /* while a table seems to have no case */
#define FIRST_PATROL_DELAY (10 * MILLIS_PER_MINUTE)
#define PATROL_PERIOD (6 * MILLIS_PER_HOUR)

/* Where the pilot stands in one table's docket. */
typedef struct Bookmark {
    char table_id[sizeof "00000000"];
    Buffer from;
    Millis next_look;
    Size target; /* as last seen */
} Bookmark;

struct Pilot {
    Node *node;
    Rules rules;
    Kafka *kafka;
    Shelf shelf;
    Arena arena; /* of the round */

    bool is_seated;
    Millis next_claim;

    Bookmark *bookmarks;
    size_t bookmark_count;

    Task patrol;
    Millis next_patrol;
};

Pilot *pilot_new(Node *node, Rules rules, Kafka *kafka)
{
    Pilot *pilot = memory_new(1, sizeof *pilot);

    *pilot = (Pilot){node, rules, kafka, .shelf.node = node};
    return pilot;
}

void pilot_free(Pilot *pilot)
{
    Error unused;

    status_ignore(task_await(&pilot->patrol, &unused)); /* it has told of its own failures */
    for (size_t i = 0; i < pilot->bookmark_count; i++) {
        buffer_destroy(&pilot->bookmarks[i].from);
    }
    free(pilot->bookmarks);
    shelf_destroy(&pilot->shelf);
    arena_destroy(&pilot->arena);
    free(pilot);
}

static void tell_failure(const Pilot *pilot, const Error *error)
{
    Error told = *error;

    error_add_context(&told, "autopilot");
    if (pilot->node->settings.tell != NULL && !pilot->node->is_stopping) {
        pilot->node->settings.tell(told.message);
    }
}

static Bookmark *find_bookmark(Pilot *pilot, const char *table_id)
{
    for (size_t i = 0; i < pilot->bookmark_count; i++) {
        if (strcmp(pilot->bookmarks[i].table_id, table_id) == 0) {
            return &pilot->bookmarks[i];
        }
    }
    pilot->bookmarks = memory_resize(pilot->bookmarks, pilot->bookmark_count + 1, sizeof(Bookmark));

    Bookmark *added = &pilot->bookmarks[pilot->bookmark_count++];

    *added = (Bookmark){0};
    snprintf(added->table_id, sizeof added->table_id, "%s", table_id);
    return added;
}

static Status review(Desk *desk, const Subject *subject, Error *error)
{
    Arena arena = {0};
    Case outcome;
    Status status = desk->table->node->is_stopping
                        ? STATUS_OK
                        : review_subject(desk, subject, &arena, &outcome, error);

    arena_destroy(&arena);
    return status;
}

static Status work_at_desk(Desk *desk, Notices notices, Cases cases, Error *error)
{
    Subjects subjects = {0};

    if (notices.count > 0) {
        TRY(bookkeeping_enter(desk, notices, &subjects, error));
    }
    for (size_t i = 0; i < subjects.count; i++) {
        TRY(review(desk, &subjects.items[i], error));
    }
    for (size_t i = 0; i < cases.count; i++) {
        bool is_due;

        TRY(review_is_due(desk, &cases.items[i], &is_due, error));
        TRY(is_due ? review(desk, &cases.items[i].subject, error) : STATUS_OK);
    }
    return STATUS_OK;
}

static Status take_cases(Pilot *pilot, const char *table_id, Cases *cases, Error *error)
{
    Bookmark *bookmark = find_bookmark(pilot, table_id);
    bool was_at_start = bookmark->from.size == 0;

    if (clock_steady() < bookmark->next_look) {
        return STATUS_OK;
    }
    TRY(docket_list(pilot->node->store, table_id,
                    arena_copy(&pilot->arena, buffer_bytes(&bookmark->from)), CASES_PER_ROUND,
                    &pilot->arena, cases, error));

    bookmark = find_bookmark(pilot, table_id);
    bookmark->from.size = 0;
    if (cases->count == CASES_PER_ROUND) {
        buffer_add(&bookmark->from,
                   subject_key(&cases->items[cases->count - 1].subject, &pilot->arena));
    }
    bookmark->next_look = was_at_start && cases->count == 0 ? clock_after(DOCKET_PERIOD) : 0;
    return STATUS_OK;
}

static Status work_on_table(Pilot *pilot, const ShelfEntry *entry, Notices notices, Error *error)
{
    Desk desk = {NULL, pilot->rules, &pilot->arena};
    Cases cases = {0};

    TRY(take_cases(pilot, entry->id, &cases, error));

    Bookmark *bookmark = find_bookmark(pilot, entry->id);
    bool is_target_lower = !size_fits(bookmark->target, entry->target);

    bookmark->target = entry->target;
    if (notices.count == 0 && cases.count == 0 && !is_target_lower) {
        return STATUS_OK;
    }
    TRY(shelf_take(&pilot->shelf, entry->name, &desk.table, error));

    Status status = work_at_desk(&desk, notices, cases, error);

    if (status == STATUS_OK && is_target_lower) {
        status = patrol_watchlist(&desk, error);
    }
    if (desk.has_filed) {
        find_bookmark(pilot, entry->id)->next_look = 0;
    }
    shelf_release(&pilot->shelf, desk.table);
    return status;
}

static Notices notices_of_table(Notices sorted, const char *table_id)
{
    Notices own = {0};

    for (size_t i = 0; i < sorted.count; i++) {
        if (bytes_equal(sorted.items[i].table_id, bytes_of_string(table_id))) {
            own.items = own.count++ == 0 ? &sorted.items[i] : own.items;
        }
    }
    return own;
}

static Status patrol_one(Pilot *pilot, const ShelfEntry *entry, Error *error)
{
    Arena arena = {0};
    Desk desk = {NULL, pilot->rules, &arena};

    TRY(shelf_take(&pilot->shelf, entry->name, &desk.table, error));

    Status status = patrol_table(&desk, error);

    find_bookmark(pilot, entry->id)->next_look = 0;
    shelf_release(&pilot->shelf, desk.table);
    arena_destroy(&arena);
    return status;
}

static Status patrol_all(void *argument, Error *error)
{
    Pilot *pilot = argument;
    Arena arena = {0};
    ShelfList tables = {0};

    if (shelf_list(&pilot->shelf, &arena, &tables, error) != STATUS_OK) {
        tell_failure(pilot, error);
    }
    for (size_t i = 0; i < tables.count && !pilot->node->is_stopping; i++) {
        if (patrol_one(pilot, &tables.items[i], error) != STATUS_OK) {
            tell_failure(pilot, error);
        }
    }
    arena_destroy(&arena);
    return STATUS_OK;
}

/* There is no roster to join until pail has its first table. */
static Status check_seat(Pilot *pilot, Error *error)
{
    Node *node = pilot->node;
    bool was_seated = pilot->is_seated;
    bool is_seated = false;

    if (node->state.version == 0) {
        TRY(node_read_state(node, error));
    }
    if (node->state.version == 0 || clock_steady() < pilot->next_claim) {
        return STATUS_OK;
    }
    pilot->next_claim = clock_after(CLAIM_PERIOD);
    TRY(node_hold_lease(node, error));
    TRY(seat_claim(node, pilot->rules.acts, &is_seated, error));
    if (is_seated && !was_seated) {
        TRY(notes_provide(node->store, error));
        pilot->next_patrol = clock_after(FIRST_PATROL_DELAY);
    }
    pilot->is_seated = is_seated;
    return STATUS_OK;
}

static Status gather_notices(Pilot *pilot, Notices *notices, Error *error)
{
    Store *store = pilot->node->store;

    if (pilot->kafka != NULL) {
        kafka_take_undelivered(pilot->kafka, &pilot->arena, notices);
    }
    if (pilot->kafka != NULL && pilot->is_seated) {
        kafka_consume(pilot->kafka, &pilot->arena, notices);
    } else if (pilot->kafka != NULL) {
        kafka_stand_down(pilot->kafka);
    }
    if (pilot->is_seated) {
        return notices_collect(store, &pilot->arena, notices, error);
    }
    return notices->count == 0 ? STATUS_OK : notices_post(store, *notices, error);
}

Status pilot_run_round(Pilot *pilot, Error *error)
{
    Notices notices = {0};
    ShelfList tables;

    arena_rewind(&pilot->arena);
    TRY(check_seat(pilot, error));
    TRY(gather_notices(pilot, &notices, error));
    if (!pilot->is_seated) {
        return STATUS_OK;
    }

    /* A notice may be of a table or a layout that has only just been published. */
    TRY(notices.count > 0 ? node_read_state(pilot->node, error) : STATUS_OK);
    TRY(shelf_list(&pilot->shelf, &pilot->arena, &tables, error));
    bookkeeping_sort(notices);
    for (size_t i = 0; i < tables.count; i++) {
        const ShelfEntry *entry = &tables.items[i];

        if (work_on_table(pilot, entry, notices_of_table(notices, entry->id), error) != STATUS_OK) {
            find_bookmark(pilot, entry->id)->next_look = clock_after(CLAIM_PERIOD);
            tell_failure(pilot, error);
        }
    }
    if (clock_steady() >= pilot->next_patrol && !pilot->patrol.running) {
        pilot->next_patrol = clock_after(PATROL_PERIOD);
        task_start(&pilot->patrol, patrol_all, pilot);
    }
    return STATUS_OK;
}

Status pilot_run(Pilot *pilot, Error *error)
{
    bool has_told = false;

    while (!pilot->node->is_stopping) {
        bool has_failed = pilot_run_round(pilot, error) != STATUS_OK;

        if (has_failed && !has_told) {
            tell_failure(pilot, error);
        }
        has_told = has_failed;
        fiber_sleep(ROUND_PERIOD);
    }
    return STATUS_OK;
}
