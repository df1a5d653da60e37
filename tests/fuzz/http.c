/* The input is what an HTTP client sends. It must read the same whole and a byte at a time. */
#include "fuzz.h"

#include "http/http_request.h"
#include "http/parameters.h"

static bool parse(Bytes input, size_t step, HttpRequest *request)
{
    Error error;

    while (input.size > 0 && request->arrival != ARRIVAL_WHOLE) {
        Bytes piece = bytes_of(input.data, MIN_OF(step, input.size));
        size_t offered = piece.size;

        if (http_request_feed(request, &piece, &error) != STATUS_OK) {
            fuzz_require(request->refusal != 0);
            return false;
        }
        input = bytes_after(input, offered - piece.size);
    }
    return request->arrival == ARRIVAL_WHOLE;
}

static void try_parameters(const HttpRequest *request, Arena *arena)
{
    Parameters parameters = {arena};
    Instant instant;
    uint64_t count;
    Millis span;
    Error error;

    if (parameters_add_query(&parameters, request->query, &error) == STATUS_OK &&
        parameters_add_json(&parameters, buffer_bytes(&request->body), &error) == STATUS_OK &&
        parameters_check(&parameters, "tenant from limit keep", false, &error) == STATUS_OK) {
        status_ignore(parameter_instant(&parameters, "from", &instant, &error));
        status_ignore(parameter_count(&parameters, "limit", 1, INT32_MAX, &count, &error));
        status_ignore(parameter_duration(&parameters, "keep", &span, &error));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    HttpRequest whole;
    HttpRequest trickled;

    http_request_init(&whole, &arena);
    http_request_init(&trickled, &arena);
    if (parse(bytes_of(data, size), size, &whole) && parse(bytes_of(data, size), 1, &trickled)) {
        fuzz_require(strcmp(whole.path, trickled.path) == 0);
        fuzz_require(bytes_equal(buffer_bytes(&whole.body), buffer_bytes(&trickled.body)));
        try_parameters(&whole, &arena);
    }
    http_request_destroy(&whole);
    http_request_destroy(&trickled);
    arena_destroy(&arena);
    return 0;
}
