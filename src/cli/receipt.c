#include "cli/receipt.h"

#include "archive/vault.h"
#include "cli/selection.h"
#include "custody/erasure.h"
#include "runtime/log.h"
#include "runtime/memory.h"
#include "table/tenants.h"

#include <errno.h>
#include <sys/stat.h>

enum { RECEIPT_FORMAT = 1 };

/* It is the operator's to keep, so unlike the record of acts it has the reference. */
static json_t *begin(Session *session, const Read *selection)
{
    Arena *arena = &session->arena;
    Bytes tenant = tenant_show(session->table, selection->tenant, arena);

    return memory_check(json_pack("{s:i, s:s, s:o, s:o, s:o, s:o, s:s}",
                                  /* clang-format off */
        "receipt", RECEIPT_FORMAT,
        "table", session->table->name,
        "tenant", json_of_text(arena_string(arena, tenant)),
        "from", selection_moment_as_json(session, OPTION_FROM),
        "to", selection_moment_as_json(session, OPTION_TO),
        "ref", json_of_text(session_option(session, OPTION_REF)),
        "at", selection_show_instant(clock_wall_millis(), arena)
                                  /* clang-format on */
                                  ));
}

static Status replace(const json_t *receipt, const char *path, mode_t mode, Error *error)
{
    char *whole_path = realpath(path, NULL);

    if (whole_path == NULL) {
        return FAIL(error, "cannot write %s: %s", path, strerror(errno));
    }

    char *text = memory_check(json_dumps(receipt, JSON_INDENT(2)));
    Status status = vault_put(whole_path, bytes_of_string(text), error);

    if (status == STATUS_OK && chmod(whole_path, mode) != 0) {
        status = FAIL(error, "cannot write %s: %s", path, strerror(errno));
    }
    free(text);
    free(whole_path);
    return status;
}

/* An unfinished receipt is the only list of what went, so a file is replaced in one step. */
static Status save(json_t *receipt, const char *path, Error *error)
{
    struct stat facts;
    Status status = STATUS_OK;

    if (lstat(path, &facts) == 0 && S_ISREG(facts.st_mode)) {
        status = replace(receipt, path, facts.st_mode, error);
    } else if (json_dump_file(receipt, path, JSON_INDENT(2)) != 0) {
        status = FAIL(error, "cannot write %s: %s", path, strerror(errno));
    }
    json_decref(receipt);
    return status;
}

static bool have_same(const json_t *left, const json_t *right, const char *name)
{
    return json_equal(json_object_get(left, name), json_object_get(right, name));
}

/* NULL unless the file is an unfinished receipt. */
static json_t *read_unfinished(const char *path)
{
    struct stat facts;
    json_t *earlier =
        stat(path, &facts) == 0 && S_ISREG(facts.st_mode) ? json_load_file(path, 0, NULL) : NULL;

    if (json_is_false(json_object_get(earlier, "finished")) &&
        json_is_array(json_object_get(earlier, "removed"))) {
        return earlier;
    }
    json_decref(earlier);
    return NULL;
}

static bool is_now(const Session *session, Option bound)
{
    const char *text = session_option(session, bound);

    return text != NULL && strcasecmp(text, "now") == 0;
}

/* NULL unless the file is an unfinished receipt of the same command. */
static json_t *read_earlier_list(const Session *session, const char *path, const json_t *receipt)
{
    static const char *const identity[] = {"receipt", "table", "tenant", "ref"};
    json_t *earlier = read_unfinished(path);
    bool goes_on = (is_now(session, OPTION_FROM) || have_same(earlier, receipt, "from")) &&
                   (is_now(session, OPTION_TO) || have_same(earlier, receipt, "to"));

    for (size_t i = 0; i < COUNT_OF(identity); i++) {
        goes_on &= have_same(earlier, receipt, identity[i]);
    }

    json_t *list = goes_on ? json_incref(json_object_get(earlier, "removed")) : NULL;

    json_decref(earlier);
    return list;
}

static const char *place_of(const json_t *trace, Arena *arena)
{
    return arena_printf(arena, "%s %s", json_string_value(json_object_get(trace, "place")),
                        json_string_value(json_object_get(trace, "name")));
}

/* The earlier list, and the traces in places that it lacks. Releases both. */
static json_t *join(json_t *earlier, json_t *found, Arena *arena)
{
    json_t *places = memory_check(json_object());
    json_t *trace;
    size_t index;

    json_array_foreach(earlier, index, trace)
    {
        json_object_set_new(places, place_of(trace, arena), json_true());
    }
    json_array_foreach(found, index, trace)
    {
        if (json_object_get(places, place_of(trace, arena)) == NULL) {
            json_array_append(earlier, trace);
        }
    }
    json_decref(places);
    json_decref(found);
    return earlier;
}

Status receipt_write_removed(Session *session, const Read *selection, Traces removed,
                             bool is_finished, Error *error)
{
    const char *path = session_option(session, OPTION_RECEIPT);

    if (path == NULL) {
        return STATUS_OK;
    }

    json_t *receipt = begin(session, selection);
    json_t *earlier = read_earlier_list(session, path, receipt);
    json_t *list = erasure_list(removed);

    json_object_set_new(receipt, "finished", json_boolean(is_finished));
    json_object_set_new(receipt, "removed",
                        earlier == NULL ? list : join(earlier, list, &session->arena));
    return save(receipt, path, error);
}

Status receipt_write_left(Session *session, const Read *selection, Traces left, Error *error)
{
    const char *path = session_option(session, OPTION_RECEIPT);

    if (path == NULL) {
        return STATUS_OK;
    }

    json_t *earlier = read_unfinished(path);

    if (earlier != NULL) {
        json_decref(earlier);
        return FAIL(error,
                    "%s is the receipt of an erase that is not finished: finish that first, or "
                    "give another file",
                    path);
    }

    json_t *receipt = begin(session, selection);

    json_object_set_new(receipt, "left", erasure_list(left));
    return save(receipt, path, error);
}
