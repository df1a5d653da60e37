/* The input is a file to import: CSV or JSON, perhaps gzipped or in UTF-16. */
#include "fuzz.h"

#include "bulk/import/source.h"
#include "runtime/file.h"

#include <sys/mman.h>
#include <unistd.h>

static void read_records(Source *source, Arena *arena)
{
    uint64_t line = 0;
    Record record;
    Error error;

    while (source->next(source, arena, &record, &error) == STATUS_OK && record.text.size > 0) {
        fuzz_require(record.line >= line);
        line = record.line;
        for (size_t i = 0; record.problem == NULL && i < source->name_count; i++) {
            arena_copy(arena, record.values[i].text);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const key_names[] = {"tenant", "at"};
    int file = memfd_create("input", 0);
    Arena arena = {0};
    Input *input;
    Source *source;
    Error error;

    fuzz_require(file_write(file, bytes_of(data, size), &error) == STATUS_OK);
    if (input_open(arena_printf(&arena, "/proc/self/fd/%d", file), NULL, &input, &error) ==
        STATUS_OK) {
        if (source_open(input, (NameList){key_names, 2}, (Dialect)(size % (DIALECT_SPARK + 1)),
                        &source, &error) == STATUS_OK) {
            read_records(source, &arena);
            source->free(source);
        }
        input_close(input);
    }
    close(file);
    arena_destroy(&arena);
    return 0;
}
