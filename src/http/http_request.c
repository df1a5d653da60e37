#include "http/http_request.h"

#include <http_parser.h>

static const char *const header_names[HEADER_COUNT] = {
    [HEADER_HOST] = "Host",
    [HEADER_ORIGIN] = "Origin",
    [HEADER_FETCH_SITE] = "Sec-Fetch-Site",
    [HEADER_AUTHORIZATION] = "Authorization",
    [HEADER_EXPECT] = "Expect",
    [HEADER_ENCODING] = "Content-Encoding",
    [HEADER_IDEMPOTENCY_KEY] = "Idempotency-Key",
};

/* What a callback returns to end the parse. */
enum { GIVE_UP = -1 };

static int refuse(HttpRequest *request, int status, const char *cause)
{
    request->refusal = status;
    error_set(request->error, "%s", cause);
    return GIVE_UP;
}

static int refuse_large_body(HttpRequest *request)
{
    return refuse(request, HTTP_CODE_PAYLOAD_TOO_LARGE, "a body may have 16 MiB: send it in parts");
}

/* Trailers are ignored, because they arrive after the token has been checked. */
static int keep_header(HttpRequest *request)
{
    for (Header header = 0; header < HEADER_COUNT && request->arrival == ARRIVAL_NOTHING;
         header++) {
        if (!bytes_are_word(buffer_bytes(&request->name), header_names[header])) {
            continue;
        }
        if (request->headers[header] != NULL) {
            return refuse(
                request, HTTP_CODE_BAD_REQUEST,
                arena_printf(request->arena, "the header %s is there twice", header_names[header]));
        }
        request->headers[header] =
            arena_string(request->arena, bytes_trim(buffer_bytes(&request->value)));
    }
    request->name.size = 0;
    request->value.size = 0;
    request->has_value = false;
    return 0;
}

static int on_target(http_parser *parser, const char *text, size_t size)
{
    HttpRequest *request = parser->data;

    buffer_add(&request->target, bytes_of(text, size));
    return 0;
}

static int on_header_name(http_parser *parser, const char *text, size_t size)
{
    HttpRequest *request = parser->data;
    int outcome = request->has_value ? keep_header(request) : 0;

    buffer_add(&request->name, bytes_of(text, size));
    return outcome;
}

static int on_header_value(http_parser *parser, const char *text, size_t size)
{
    HttpRequest *request = parser->data;

    request->has_value = true;
    buffer_add(&request->value, bytes_of(text, size));
    return 0;
}

static int on_head(http_parser *parser)
{
    HttpRequest *request = parser->data;
    char *path = arena_string(request->arena, buffer_bytes(&request->target));
    char *mark = strchr(path, '?');
    bool has_length = (parser->flags & F_CONTENTLENGTH) != 0;

    if (keep_header(request) != 0) {
        return GIVE_UP;
    }
    if (has_length && parser->content_length > LARGEST_BODY) {
        return refuse_large_body(request);
    }
    if (mark != NULL) {
        *mark = '\0';
    }
    request->method = http_method_str(parser->method);
    request->path = path;
    request->query = mark != NULL ? mark + 1 : "";
    request->keeps_alive = http_should_keep_alive(parser);
    request->takes_chunks = parser->http_major == 1 && parser->http_minor >= 1;
    request->has_body = has_length ? parser->content_length > 0 : (parser->flags & F_CHUNKED) != 0;
    request->arrival = ARRIVAL_HEAD;

    parser->upgrade = 0; /* ignore an offer of HTTP/2 */
    http_parser_pause(parser, 1);
    return 0;
}

static int on_body(http_parser *parser, const char *data, size_t size)
{
    HttpRequest *request = parser->data;

    if (size > LARGEST_BODY - request->body.size) {
        return refuse_large_body(request);
    }
    buffer_add(&request->body, bytes_of(data, size));
    return 0;
}

static int on_end(http_parser *parser)
{
    HttpRequest *request = parser->data;

    request->arrival = ARRIVAL_WHOLE;
    http_parser_pause(parser, 1);
    return 0;
}

void http_request_init(HttpRequest *request, Arena *arena)
{
    *request = (HttpRequest){.parser = ARENA_NEW(arena, http_parser), .arena = arena};
    http_parser_init(request->parser, HTTP_REQUEST);
    request->parser->data = request;
}

void http_request_destroy(HttpRequest *request)
{
    buffer_destroy(&request->body);
    buffer_destroy(&request->target);
    buffer_destroy(&request->name);
    buffer_destroy(&request->value);
}

Status http_request_feed(HttpRequest *request, Bytes *input, Error *error)
{
    static const http_parser_settings callbacks = {
        .on_url = on_target,
        .on_header_field = on_header_name,
        .on_header_value = on_header_value,
        .on_headers_complete = on_head,
        .on_body = on_body,
        .on_message_complete = on_end,
    };
    http_parser *parser = request->parser;

    if (input->size == 0) {
        return STATUS_OK; /* the parser would take that for the end of the stream */
    }
    request->error = error;
    http_parser_pause(parser, 0);
    *input = bytes_after(
        *input, http_parser_execute(parser, &callbacks, (const char *)input->data, input->size));

    enum http_errno cause = HTTP_PARSER_ERRNO(parser);

    if (cause == HPE_OK || cause == HPE_PAUSED) {
        return STATUS_OK;
    }
    if (cause == HPE_HEADER_OVERFLOW) {
        refuse(request, HTTP_CODE_REQUEST_HEADER_FIELDS_TOO_LARGE,
               "the address and the headers may have 80 KiB");
    } else if (request->refusal == 0) {
        refuse(request, HTTP_CODE_BAD_REQUEST,
               arena_printf(request->arena, "this is not a valid HTTP/1 request: %s",
                            http_errno_description(cause)));
    }
    return STATUS_MISUSE;
}

const char *http_code_text(int code)
{
    return http_status_str((enum http_status)code);
}
