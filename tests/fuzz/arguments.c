/* Each line is a word of a command line, whose values are then read as quantities and addresses. */
#include "fuzz.h"

#include "cli/option_values.h"
#include "layout/width.h"
#include "store/cassandra/cassandra_store.h"

static void read_values(const Arguments *arguments, Arena *arena)
{
    const char *url = arguments_get(arguments, OPTION_DB);
    const char *width_text = arguments_get(arguments, OPTION_WIDTH);
    TopologySettings topology = {0};
    uint64_t number;
    Millis span;
    Width width;
    Error error;

    status_ignore(option_count(arguments, OPTION_LIMIT, 1, INT64_MAX, &number, &error));
    status_ignore(option_size(arguments, OPTION_TARGET_BYTES, &number, &error));
    status_ignore(option_duration(arguments, OPTION_LEASE, 1, &span, &error));
    if (width_text != NULL && width_parse(width_text, &width, &error) == STATUS_OK) {
        fuzz_require(span_contains(bucket_span(width, 0), 0));
    }
    if (url != NULL && bytes_start_with(bytes_of_string(url), bytes_of_string("cql://"))) {
        status_ignore(cassandra_parse_url(url, arena, &topology, &error));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    char **words = NULL;
    size_t count = 0;
    Arguments arguments = {0};
    Error error;

    for (Bytes rest = bytes_of(data, size); rest.size > 0;) {
        ARENA_PUSH(&arena, words, count, arena_string(&arena, fuzz_take_line(&rest)));
    }
    if (count > 0 && arguments_parse((int)count, words, &arena, &arguments, &error) == STATUS_OK) {
        read_values(&arguments, &arena);
    }
    arena_destroy(&arena);
    return 0;
}
