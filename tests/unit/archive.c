#include "unit.h"

#include "archive/row_decoder.h"
#include "archive/s3_reply.h"
#include "cql/parser/ddl.h"

static const char table[] = "CREATE TABLE t (tenant text, at bigint, note text, size int,"
                            " PRIMARY KEY (tenant, at))";

enum { AT, NOTE, SIZE };

static RowDecoder decoder_for_table(Arena *arena)
{
    Ddl *ddl = ARENA_NEW(arena, Ddl);
    Error error;

    ASSERT_OK(ddl_parse(bytes_of_string(table), (TypeScope){arena}, ddl, &error));
    return (RowDecoder){&ddl->schema, arena};
}

static Row decode(RowDecoder *decoder, const char *line)
{
    ArchivedRow row;
    Error error;

    ASSERT_OK(row_decoder_read(decoder, bytes_of_string(line), &row, &error));
    return row.cells;
}

UNIT_TEST(a_line_takes_nothing_from_the_one_above_that_it_does_not_repeat)
{
    Arena arena = {0};
    RowDecoder decoder = decoder_for_table(&arena);
    size_t written = stamp_index(decoder.schema, NOTE);
    Row first = decode(&decoder, "{\"at\":12,\"note\":\"a\\n\",\"size\":7,\"pail_written\":5}\n");
    Row longer = decode(&decoder, "{\"at\":123,\"note\":\"a\\n\",\"size\":77,\"pail_written\":56}");
    Row shorter = decode(&decoder, "{\"at\":1,\"size\":77}");

    assert_int_equal(cell_integer(first[AT]), 12);
    assert_int_equal(cell_integer(first[written]), 5);
    assert_int_equal(cell_integer(longer[AT]), 123);
    assert_true(bytes_equal(longer[NOTE], bytes_of_string("a\n")));
    assert_int_equal(cell_integer(longer[SIZE]), 77);
    assert_int_equal(cell_integer(longer[written]), 56);
    assert_false(cell_has_value(shorter[NOTE]));
    assert_false(cell_has_value(shorter[written]));
    assert_int_equal(cell_integer(shorter[SIZE]), 77);
    row_decoder_destroy(&decoder);
    arena_destroy(&arena);
}

UNIT_TEST(a_malformed_line_fails_each_time)
{
    static const char *const lines[] = {
        "{\"at\":1,\"size\":\"x\"}",         "{\"at\":1,", "{\"at\":1}}", "{\"at\":1,2:3}",
        "{\"at\":1,\"pail_written\":\"x\"}", "",
    };
    Arena arena = {0};
    RowDecoder decoder = decoder_for_table(&arena);
    ArchivedRow row;
    Error error;

    for (size_t i = 0; i < 2 * COUNT_OF(lines); i++) {
        assert_int_not_equal(
            row_decoder_read(&decoder, bytes_of_string(lines[i / 2]), &row, &error), STATUS_OK);
    }
    row_decoder_destroy(&decoder);
    arena_destroy(&arena);
}

/* Strings are scanned by the word, so each byte is tried at each place in one, and after it. */
UNIT_TEST(json_escapes_just_the_bytes_that_need_it)
{
    enum { LENGTH = 19 };
    Arena arena = {0};
    Buffer json = {0};

    for (int byte = 0; byte <= UINT8_MAX; byte++) {
        for (size_t place = 0; place < LENGTH; place++) {
            uint8_t text[LENGTH];
            Literal literal;
            Error error;

            memset(text, place % 2 == 0 ? ' ' : UINT8_MAX, LENGTH);
            text[place] = (uint8_t)byte;
            json.size = 0;
            json_add_string(&json, bytes_of(text, LENGTH));
            assert_int_equal(json.size > LENGTH + 2, byte < ' ' || byte == '"' || byte == '\\');
            ASSERT_OK(literal_parse(buffer_bytes(&json), LITERAL_JSON, &arena, &literal, &error));
            assert_true(bytes_equal(literal.text, bytes_of(text, LENGTH)));
        }
    }
    buffer_destroy(&json);
    arena_destroy(&arena);
}

UNIT_TEST(an_s3_listing_is_read_with_its_escapes)
{
    static const char xml[] =
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<ListBucketResult xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">\n"
        " <IsTruncated>true</IsTruncated><KeyCount>2</KeyCount>\n"
        " <Contents><Key>a/b.zst</Key><Size>7</Size></Contents>\n"
        " <Contents><Key>a&#x2F;c</Key></Contents>\n"
        " <NextContinuationToken>x&amp;y</NextContinuationToken>\n"
        "</ListBucketResult>";
    Arena arena = {0};
    S3Reply reply = s3_reply_parse(bytes_of_string(xml), &arena);

    assert_true(reply.is_well_formed);
    assert_int_equal(reply.key_count, 2);
    assert_string_equal(reply.keys[0], "a/b.zst");
    assert_string_equal(reply.keys[1], "a/c");
    assert_string_equal(reply.is_truncated, "true");
    assert_string_equal(reply.next_token, "x&y");
    assert_null(reply.code);
    for (size_t size = 0; size < strlen(xml); size++) {
        assert_false(s3_reply_parse(bytes_of(xml, size), &arena).is_well_formed);
    }
    arena_destroy(&arena);
}

UNIT_TEST(an_s3_reply_may_not_define_entities)
{
    static const char xml[] =
        "<!DOCTYPE Error [<!ENTITY code \"NoSuchKey\">]><Error><Code>&code;</Code></Error>";
    Arena arena = {0};
    S3Reply reply = s3_reply_parse(bytes_of_string(xml), &arena);

    assert_false(reply.is_well_formed);
    assert_null(reply.code);
    arena_destroy(&arena);
}

int run_archive_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_takes_nothing_from_the_one_above_that_it_does_not_repeat),
        cmocka_unit_test(a_malformed_line_fails_each_time),
        cmocka_unit_test(json_escapes_just_the_bytes_that_need_it),
        cmocka_unit_test(an_s3_listing_is_read_with_its_escapes),
        cmocka_unit_test(an_s3_reply_may_not_define_entities),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
