/*
 * The input is a manifest, or a line of an object. A line that reads must read the same once
 * written.
 */
#include "fuzz.h"

#include "archive/manifest.h"
#include "archive/row_decoder.h"
#include "cql/parser/ddl.h"

static const char table[] =
    "CREATE TABLE t (tenant text, at timestamp, k decimal, note text, x double,"
    " tags set<int>, pair frozen<tuple<blob, date>>, PRIMARY KEY (tenant, at, k))";

static void try_line(const Schema *schema, Bytes line, Arena *arena)
{
    Cell tenant = bytes_of_string("acme");
    RowEncoder encoder = {schema};
    RowDecoder decoder = {schema, arena};
    Buffer written = {0};
    ArchivedRow first;
    ArchivedRow second;
    Error error;

    if (row_decoder_read(&decoder, line, &first, &error) == STATUS_OK) {
        row_encoder_write(&encoder, &tenant, first.cells, first.read_at, &written);
        fuzz_require(row_decoder_read(&decoder, buffer_bytes(&written), &second, &error) ==
                     STATUS_OK);
        fuzz_require(cells_equal(first.cells, second.cells, schema_row_size(schema)));
    }
    row_encoder_destroy(&encoder);
    row_decoder_destroy(&decoder);
    buffer_destroy(&written);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Manifest manifest;
    Error error;
    Ddl ddl;

    fuzz_require(ddl_parse(bytes_of_string(table), (TypeScope){&arena}, &ddl, &error) == STATUS_OK);
    try_line(&ddl.schema, bytes_of(data, size), &arena);
    status_ignore(manifest_parse(bytes_of(data, size), &arena, &manifest, &error));
    arena_destroy(&arena);
    return 0;
}
