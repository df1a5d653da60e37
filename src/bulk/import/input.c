#include "bulk/import/input.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { CHUNK_SIZE = 256 * KIB, MOST_UTF8_PER_BYTE = 4 };

struct Input {
    gzFile file;
    uint64_t file_size;
    const char *encoding; /* NULL if the bytes are UTF-8 already */
    iconv_t converter;
    Buffer unconverted;
    Buffer text;
    size_t consumed;
    uint8_t terminator;
    uint64_t line;
};

typedef struct Signature {
    const char *bytes;
    const char *meaning;
} Signature;

static const Signature byte_order_marks[] = {
    {"\xef\xbb\xbf", NULL},
    {"\xff\xfe", "UTF-16LE"},
    {"\xfe\xff", "UTF-16BE"},
};

static const Signature foreign_files[] = {
    {"PK\x03\x04", "a zip archive or a spreadsheet: unpack it, or save it as CSV"},
    {"\xd0\xcf\x11\xe0", "an Excel workbook: save it as CSV"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd: pipe it through zstdcat"},
    {"\xfd\x37zXZ", "compressed with xz: pipe it through xzcat"},
};

static Status read_chunk(Input *input, Buffer *into, bool *got_any, Error *error)
{
    int size = gzread(input->file, buffer_reserve(into, CHUNK_SIZE), CHUNK_SIZE);
    int code;

    gzerror(input->file, &code);
    if (code == Z_ERRNO) {
        return FAIL(error, "%s", strerror(errno));
    }
    if (code != Z_OK) {
        return FAIL(error, "the gzip data is %s", code == Z_BUF_ERROR ? "cut short" : "damaged");
    }
    into->size += (size_t)size;
    *got_any = size > 0;
    return STATUS_OK;
}

static uint64_t count_lines(const Input *input, Bytes text)
{
    const uint8_t *found;
    uint64_t count = 0;

    while (text.size > 0 && (found = memchr(text.data, input->terminator, text.size)) != NULL) {
        text = bytes_after(text, (size_t)(found - text.data) + 1);
        count++;
    }
    return count;
}

/* A character that the chunk cuts in two waits for the next one. */
static Status convert(Input *input, bool at_end, Error *error)
{
    char *from = (char *)input->unconverted.data;
    size_t from_left = input->unconverted.size;
    size_t room = from_left * MOST_UTF8_PER_BYTE;
    size_t to_left = room;
    char *to = (char *)buffer_reserve(&input->text, room);
    size_t result = iconv(input->converter, &from, &from_left, &to, &to_left);
    bool failed = result == (size_t)-1 && (errno != EINVAL || at_end);

    input->text.size += room - to_left;
    buffer_drop_front(&input->unconverted, input->unconverted.size - from_left);
    if (failed) {
        return FAIL(error, "line %" PRIu64 " is not valid %s",
                    input->line + count_lines(input, input_window(input)), input->encoding);
    }
    return STATUS_OK;
}

Status input_extend(Input *input, bool *extended, Error *error)
{
    if (input->file == NULL) {
        *extended = false;
        return STATUS_OK;
    }
    buffer_drop_front(&input->text, input->consumed);
    input->consumed = 0;
    if (input->text.size > INPUT_MAX_RECORD) {
        return FAIL(error, "line %" PRIu64 ": the row is longer than %d MiB: is a quote left open?",
                    input->line, INPUT_MAX_RECORD / MIB);
    }
    if (input->encoding == NULL) {
        return read_chunk(input, &input->text, extended, error);
    }
    TRY(read_chunk(input, &input->unconverted, extended, error));
    return convert(input, !*extended, error);
}

static const Signature *find_signature(const Signature *signatures, size_t count, Bytes start)
{
    for (size_t i = 0; i < count; i++) {
        if (bytes_start_with(start, bytes_of_string(signatures[i].bytes))) {
            return &signatures[i];
        }
    }
    return NULL;
}

static Status start_converting(Input *input, const char *encoding, Error *error)
{
    input->converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)input->converter == -1) {
        return MISUSE(error, "unknown encoding '%s': iconv --list names them", encoding);
    }
    input->encoding = encoding;
    input->unconverted = input->text;
    input->text = (Buffer){0};
    return convert(input, false, error);
}

static Status read_start(Input *input, const char *encoding, Error *error)
{
    bool got_any;

    TRY(read_chunk(input, &input->text, &got_any, error));
    Bytes start = input_window(input);
    const Signature *foreign = find_signature(foreign_files, COUNT_OF(foreign_files), start);
    const Signature *mark = find_signature(byte_order_marks, COUNT_OF(byte_order_marks), start);

    if (foreign != NULL) {
        return FAIL(error, "this is %s", foreign->meaning);
    }
    if (mark != NULL) {
        buffer_drop_front(&input->text, strlen(mark->bytes));
        encoding = mark->meaning;
    }
    if (encoding != NULL) {
        TRY(start_converting(input, encoding, error));
    }

    start = input_window(input);
    if (memchr(start.data, 0, MIN_OF(start.size, 2)) != NULL) {
        return FAIL(error, "this is not UTF-8 text: give --encoding, such as UTF-16LE");
    }

    /* The first line's end decides: spreadsheets on a Mac still end lines with a return alone. */
    const uint8_t *first_return = memchr(start.data, '\r', start.size);
    const uint8_t *first_feed = memchr(start.data, '\n', start.size);
    if (first_return != NULL && first_return + 1 < start.data + start.size &&
        (first_feed == NULL || (first_feed > first_return + 1 && first_return[1] != '\r'))) {
        input->terminator = '\r';
    }
    return STATUS_OK;
}

const char *input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

Status input_open(const char *path, const char *encoding, Input **input, Error *error)
{
    int descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat file;

    if (descriptor < 0) {
        return FAIL(error, "%s", strerror(errno));
    }

    Input *opened = memory_new(1, sizeof *opened);
    if (fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode)) {
        opened->file_size = (uint64_t)file.st_size;
    }
    opened->file = memory_check(gzdopen(descriptor, "rb"));
    opened->terminator = '\n';
    opened->line = 1;
    gzbuffer(opened->file, CHUNK_SIZE / 2);

    Status status = read_start(opened, encoding, error);
    if (status != STATUS_OK) {
        input_close(opened);
        return status;
    }
    *input = opened;
    return STATUS_OK;
}

Input *input_of_buffer(Buffer *text)
{
    Input *input = memory_new(1, sizeof *input);

    *input = (Input){.text = *text, .terminator = '\n', .line = 1};
    *text = (Buffer){0};
    return input;
}

void input_close(Input *input)
{
    if (input == NULL) {
        return;
    }
    if (input->encoding != NULL) {
        iconv_close(input->converter);
    }
    gzclose(input->file);
    buffer_destroy(&input->unconverted);
    buffer_destroy(&input->text);
    free(input);
}

Bytes input_window(const Input *input)
{
    return bytes_after(buffer_bytes(&input->text), input->consumed);
}

Status input_find_line_end(Input *input, size_t start, size_t *end, Error *error)
{
    bool extended = true;

    for (*end = start; extended;) {
        Bytes window = input_window(input);
        const uint8_t *found = memchr(window.data + *end, input->terminator, window.size - *end);

        if (found != NULL) {
            *end = (size_t)(found - window.data) + 1;
            break;
        }
        *end = window.size;
        TRY(input_extend(input, &extended, error));
    }
    return STATUS_OK;
}

void input_consume(Input *input, size_t size)
{
    input->line += count_lines(input, bytes_of(input_window(input).data, size));
    input->consumed += size;
}

uint64_t input_line(const Input *input)
{
    return input->line;
}

void input_progress(const Input *input, uint64_t *done, uint64_t *total)
{
    *total = input->file_size;
    *done = *total == 0 ? 0 : (uint64_t)gzoffset(input->file);
}
