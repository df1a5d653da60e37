/*
 * How functions fail: they return a Status, which the caller must check, and put a message for the
 * user in the caller's Error.
 */
#ifndef PAIL_RUNTIME_ERROR_H
#define PAIL_RUNTIME_ERROR_H

#ifdef __clang__
#define MUST_USE __attribute__((warn_unused_result))
#else
#define MUST_USE [[nodiscard]]
#endif

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

typedef enum MUST_USE Status {
    STATUS_OK,
    STATUS_FAILED,
    STATUS_MISUSE,   /* the request itself is wrong, whatever the data */
    STATUS_CONFLICT, /* someone else changed it first: read again and retry */
    STATUS_WAIT,     /* a replica or another process is away: a long job waits and retries */
} Status;

enum { ERROR_MESSAGE_SIZE = 768, ERROR_CAUSE_SIZE = 63 };

typedef struct Error {
    char message[ERROR_MESSAGE_SIZE];
    /* A database's own code and fields, for a proxy to pass on. error_set clears them. */
    unsigned char cause[ERROR_CAUSE_SIZE];
    unsigned char cause_size;
} Error;

void error_set(Error *error, const char *format, ...) PRINTF_LIKE(2);

/* Puts "context: " in front of the message. */
void error_add_context(Error *error, const char *format, ...) PRINTF_LIKE(2);

/* Each sets the message and gives the status to return. */
#define FAIL(error, ...) (error_set(error, __VA_ARGS__), STATUS_FAILED)
#define MISUSE(error, ...) (error_set(error, __VA_ARGS__), STATUS_MISUSE)
#define CONFLICT(error, ...) (error_set(error, __VA_ARGS__), STATUS_CONFLICT)
#define WAIT(error, ...) (error_set(error, __VA_ARGS__), STATUS_WAIT)

#define TRY(call)                                                                                  \
    do {                                                                                           \
        Status tried_ = (call);                                                                    \
        if (tried_ != STATUS_OK) {                                                                 \
            return tried_;                                                                         \
        }                                                                                          \
    } while (0)

/* Like TRY, and says where the failure happened. */
#define TRY_IN(call, error, ...)                                                                   \
    do {                                                                                           \
        Status tried_ = (call);                                                                    \
        if (tried_ != STATUS_OK) {                                                                 \
            error_add_context(error, __VA_ARGS__);                                                 \
            return tried_;                                                                         \
        }                                                                                          \
    } while (0)

/* For a failure that can only be the request's own fault. */
static inline Status status_as_misuse(Status status)
{
    return status == STATUS_OK ? STATUS_OK : STATUS_MISUSE;
}

/* Marks a failure that is deliberately dropped. Say why beside the call. */
static inline void status_ignore(Status status)
{
    (void)status;
}

#endif
