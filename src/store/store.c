#include "store/store.h"

#include "runtime/random.h"

ControlRecord control_record_new(Bytes key, Bytes value)
{
    return (ControlRecord){key, random_positive(), value};
}

Status scan_all_with(Scanner *scanner, void *scanned, Scan scan, PageVisitor *visit, void *context,
                     Error *error)
{
    /* Each page is read into one arena while the other still holds the key to go on from. */
    Arena arenas[2] = {0};
    KeyRange whole = scan.slice.range;
    Page page = {.more = true};
    Status status = STATUS_OK;

    for (size_t turn = 0; status == STATUS_OK && page.more; turn++) {
        Arena *arena = &arenas[turn % 2];

        arena_rewind(arena);
        status = scanner(scanned, &scan, arena, &page, error);
        if (status == STATUS_OK && page.count > 0) {
            scan.slice.range = key_range_past(scan.slice.relation, whole, page.rows[page.count - 1],
                                              scan.reverse, arena);
            status = visit(context, &page, error);
        }
    }
    arena_destroy(&arenas[0]);
    arena_destroy(&arenas[1]);
    return status;
}

static Status scan_store(void *store, const Scan *scan, Arena *arena, Page *page, Error *error)
{
    return store_scan(store, scan, arena, page, error);
}

Status store_scan_all(Store *store, Scan scan, PageVisitor *visit, void *context, Error *error)
{
    return scan_all_with(scan_store, store, scan, visit, context, error);
}

Status store_control_each(Store *store, const char *scope, ControlVisitor *visit, void *context,
                          Error *error)
{
    Arena arenas[2] = {0};
    Cell after = CELL_NULL;
    ControlPage page = {.count = 1};
    Status status = STATUS_OK;

    for (size_t turn = 0; status == STATUS_OK && page.count > 0; turn++) {
        arena_rewind(&arenas[turn % 2]);
        status = store_control_scan(store, scope, after, &arenas[turn % 2], &page, error);
        for (size_t i = 0; status == STATUS_OK && i < page.count; i++) {
            after = page.records[i].key;
            status = visit(context, &page.records[i], error);
        }
    }
    arena_destroy(&arenas[0]);
    arena_destroy(&arenas[1]);
    return status;
}
