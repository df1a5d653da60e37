/*
 * Parses an HTTP/1 request as its bytes arrive. It does no I/O. The http-parser library is no
 * longer maintained, so only http_request.c uses it, and it can be replaced there.
 */
#ifndef PAIL_HTTP_HTTP_REQUEST_H
#define PAIL_HTTP_HTTP_REQUEST_H

#include "runtime/buffer.h"

enum { LARGEST_BODY = 16 * MIB };

/* The status codes that pail answers with. */
enum {
    HTTP_CODE_OK = 200,
    HTTP_CODE_CREATED = 201,
    HTTP_CODE_ACCEPTED = 202,
    HTTP_CODE_BAD_REQUEST = 400,
    HTTP_CODE_UNAUTHORIZED = 401,
    HTTP_CODE_FORBIDDEN = 403,
    HTTP_CODE_NOT_FOUND = 404,
    HTTP_CODE_METHOD_NOT_ALLOWED = 405,
    HTTP_CODE_REQUEST_TIMEOUT = 408,
    HTTP_CODE_CONFLICT = 409,
    HTTP_CODE_PAYLOAD_TOO_LARGE = 413,
    HTTP_CODE_UNSUPPORTED_MEDIA_TYPE = 415,
    HTTP_CODE_UPGRADE_REQUIRED = 426,
    HTTP_CODE_TOO_MANY_REQUESTS = 429,
    HTTP_CODE_REQUEST_HEADER_FIELDS_TOO_LARGE = 431,
    HTTP_CODE_INTERNAL_SERVER_ERROR = 500,
    HTTP_CODE_SERVICE_UNAVAILABLE = 503,
};

/* The reason phrase, such as "Not Found". */
const char *http_code_text(int code);

/* The headers that pail reads. All others are dropped. */
typedef enum Header {
    HEADER_HOST,
    HEADER_ORIGIN,
    HEADER_FETCH_SITE,
    HEADER_AUTHORIZATION,
    HEADER_EXPECT,
    HEADER_ENCODING,
    HEADER_IDEMPOTENCY_KEY,
    HEADER_COUNT,
} Header;

typedef enum Arrival { ARRIVAL_NOTHING, ARRIVAL_HEAD, ARRIVAL_WHOLE } Arrival;

typedef struct HttpRequest {
    Arrival arrival;
    int refusal; /* the status code to answer with, after a failure */

    /* Set once the head has arrived. They live in the arena. */
    const char *method;
    const char *path;  /* not decoded */
    const char *query; /* not decoded; empty if there is none */
    const char *headers[HEADER_COUNT];
    bool keeps_alive;
    bool takes_chunks;
    bool has_body;

    Buffer body;

    /* Private to http_request.c. */
    struct http_parser *parser;
    Arena *arena;
    Error *error;
    Buffer target;
    Buffer name;
    Buffer value;
    bool has_value;
} HttpRequest;

/* The parser points back to the request, so the request must not be moved. */
void http_request_init(HttpRequest *request, Arena *arena);
void http_request_destroy(HttpRequest *request);

/* Consumes the input until it is empty, or the head or the whole request has arrived. */
Status http_request_feed(HttpRequest *request, Bytes *input, Error *error);

#endif
