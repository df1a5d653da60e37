/* A schema that parses is rendered, and must parse again as the same table. */
#include "fuzz.h"

#include "cql/parser/ddl.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    TypeScope scope = {.arena = &arena};
    Buffer rendered = {0};
    Ddl first;
    Ddl second;
    Error error;

    if (ddl_parse(bytes_of(data, size), scope, &first, &error) == STATUS_OK) {
        schema_render(&first.schema, &rendered);
        fuzz_require(ddl_parse(buffer_bytes(&rendered), scope, &second, &error) == STATUS_OK);
        fuzz_require(schemas_equal(&first.schema, &second.schema, &arena));
    }
    buffer_destroy(&rendered);
    arena_destroy(&arena);
    return 0;
}
