#include "runtime/net/socket.h"

#include "runtime/fiber.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <unistd.h>

struct Socket {
    int descriptor;
    ReadWatcher *watcher;
    SSL *session;
};

static Status await_ready(Socket *socket, bool for_writing, Millis deadline, Error *error)
{
    bool is_ready = for_writing ? fiber_await_descriptor(socket->descriptor, true, deadline)
                                : read_watcher_await(socket->watcher, deadline);

    return is_ready ? STATUS_OK : FAIL(error, "timed out");
}

/* After a TLS call returned `result`: waits until it is worth calling again, or fails. */
static Status await_tls(Socket *socket, int result, Millis deadline, Error *error)
{
    int cause = SSL_get_error(socket->session, result);
    long verdict = SSL_get_verify_result(socket->session);

    if (cause == SSL_ERROR_WANT_READ || cause == SSL_ERROR_WANT_WRITE) {
        return await_ready(socket, cause == SSL_ERROR_WANT_WRITE, deadline, error);
    }

    const char *reason = tls_failure();
    return FAIL(error, "TLS: %s",
                verdict != X509_V_OK ? X509_verify_cert_error_string(verdict) : reason);
}

/* Like await_tls, after send or recv returned `result`. */
static Status await_plain(Socket *socket, ssize_t result, bool for_writing, Millis deadline,
                          Error *error)
{
    if (result == 0) {
        return FAIL(error, "the connection was closed");
    }
    if (errno != EAGAIN && errno != EINTR) {
        return FAIL(error, "%s", strerror(errno));
    }
    return await_ready(socket, for_writing, deadline, error);
}

static Socket *wrap(int descriptor)
{
    Socket *socket = memory_new(1, sizeof *socket);
    int on = 1;

    socket->descriptor = descriptor;
    socket->watcher = read_watcher_new(descriptor);
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(descriptor, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    return socket;
}

Socket *socket_adopt(int descriptor, Tls *tls)
{
    Socket *socket = wrap(descriptor);

    if (tls != NULL) {
        socket->session = tls_start_session(tls, NULL, NULL);
        SSL_set_fd(socket->session, descriptor);
    }
    return socket;
}

static Status connect_plain(Socket *socket, const SystemAddress *target, Millis deadline,
                            Error *error)
{
    int cause = 0;
    socklen_t cause_size = sizeof cause;

    if (connect(socket->descriptor, &target->any, sizeof *target) != 0 && errno != EINPROGRESS) {
        return FAIL(error, "%s", strerror(errno));
    }
    TRY(await_ready(socket, true, deadline, error));
    getsockopt(socket->descriptor, SOL_SOCKET, SO_ERROR, &cause, &cause_size);
    return cause == 0 ? STATUS_OK : FAIL(error, "%s", strerror(cause));
}

static Status shake_hands(Socket *socket, Millis deadline, Error *error)
{
    int result;

    SSL_set_fd(socket->session, socket->descriptor);
    while ((result = SSL_do_handshake(socket->session)) != 1) {
        TRY(await_tls(socket, result, deadline, error));
    }
    return STATUS_OK;
}

Status socket_connect(const Address *address, Tls *tls, const char *host, Millis deadline,
                      Socket **connected, Error *error)
{
    SystemAddress target = address_to_system(address);
    int descriptor = socket(target.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (descriptor < 0) {
        return FAIL(error, "%s", strerror(errno));
    }

    Socket *opened = wrap(descriptor);
    Status status = connect_plain(opened, &target, deadline, error);

    if (status == STATUS_OK && tls != NULL) {
        opened->session = tls_start_session(tls, address, host);
        status = shake_hands(opened, deadline, error);
    }
    if (status != STATUS_OK) {
        socket_free(opened);
        return status;
    }
    *connected = opened;
    return STATUS_OK;
}

Address socket_own_address(const Socket *socket)
{
    SystemAddress own = {0};

    getsockname(socket->descriptor, &own.any, &(socklen_t){sizeof own});
    return address_from_system(&own);
}

/* Waiting before the read avoids most empty reads, and gives every other socket its turn. */
Status socket_read(Socket *socket, uint8_t *into, size_t capacity, Millis deadline, size_t *size,
                   Error *error)
{
    if (socket->session == NULL || !SSL_has_pending(socket->session)) {
        TRY(await_ready(socket, false, deadline, error));
    }
    while (socket->session != NULL) {
        if (SSL_read_ex(socket->session, into, capacity, size) == 1) {
            return STATUS_OK;
        }
        TRY(await_tls(socket, 0, deadline, error));
    }
    for (;;) {
        ssize_t result = recv(socket->descriptor, into, capacity, 0);

        if (result > 0) {
            *size = (size_t)result;
            return STATUS_OK;
        }
        TRY(await_plain(socket, result, false, deadline, error));
    }
}

Status socket_write(Socket *socket, Bytes bytes, Millis deadline, Error *error)
{
    while (bytes.size > 0) {
        size_t written = 0;

        if (socket->session == NULL) {
            ssize_t result = send(socket->descriptor, bytes.data, bytes.size, MSG_NOSIGNAL);

            if (result <= 0) {
                TRY(await_plain(socket, result, true, deadline, error));
            }
            written = (size_t)MAX_OF(result, 0);
        } else if (SSL_write_ex(socket->session, bytes.data, bytes.size, &written) != 1) {
            TRY(await_tls(socket, 0, deadline, error));
        }
        bytes = bytes_after(bytes, written);
    }
    return STATUS_OK;
}

void socket_interrupt(Socket *socket)
{
    shutdown(socket->descriptor, SHUT_RDWR);
}

void socket_stop_reading(Socket *socket)
{
    shutdown(socket->descriptor, SHUT_RD);
}

void socket_stop_writing(Socket *socket)
{
    shutdown(socket->descriptor, SHUT_WR);
}

void socket_free(Socket *socket)
{
    SSL_free(socket->session);
    read_watcher_free(socket->watcher);
    close(socket->descriptor);
    free(socket);
}
