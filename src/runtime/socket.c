#include "runtime/socket.h"

#include "runtime/task.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <stdio.h>
#include <unistd.h>

struct Tls {
    SSL_CTX *context;
    const char *server_name;
};

struct Socket {
    int descriptor;
    SSL *session;
};

typedef union SystemAddress {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} SystemAddress;

static bool is_v4(const Address *address)
{
    return address->ip_size == sizeof(struct in_addr);
}

AddressText address_text(const Address *address)
{
    AddressText result;
    char ip[INET6_ADDRSTRLEN];

    inet_ntop(is_v4(address) ? AF_INET : AF_INET6, address->ip, ip, sizeof ip);
    snprintf(result.text, sizeof result.text, is_v4(address) ? "%s:%u" : "[%s]:%u", ip,
             address->port);
    return result;
}

bool address_equal(const Address *left, const Address *right)
{
    return left->port == right->port &&
           bytes_equal(bytes_of(left->ip, left->ip_size), bytes_of(right->ip, right->ip_size));
}

typedef struct Lookup {
    const char *host;
    struct addrinfo *found;
} Lookup;

static Status look_up(void *argument, Error *error)
{
    Lookup *lookup = argument;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    int result = getaddrinfo(lookup->host, NULL, &hints, &lookup->found);

    if (result != 0) {
        return FAIL(error, "cannot resolve %s: %s", lookup->host, gai_strerror(result));
    }
    return STATUS_OK;
}

Status address_resolve(const char *host, uint16_t port, Arena *arena, Address **addresses,
                       size_t *count, Error *error)
{
    Lookup lookup = {.host = host};
    Task task = {0};

    task_start_on_thread(&task, look_up, &lookup);
    TRY(task_await(&task, error));

    *addresses = NULL;
    *count = 0;
    for (const struct addrinfo *entry = lookup.found; entry != NULL; entry = entry->ai_next) {
        SystemAddress found = {0};
        Address address = {.port = port};
        bool v4 = entry->ai_family == AF_INET;

        memcpy(&found, entry->ai_addr, MIN_OF(entry->ai_addrlen, sizeof found));
        address.ip_size = v4 ? sizeof found.v4.sin_addr : sizeof found.v6.sin6_addr;
        memcpy(address.ip, v4 ? (void *)&found.v4.sin_addr : &found.v6.sin6_addr, address.ip_size);
        ARENA_PUSH(arena, *addresses, *count, address);
    }
    freeaddrinfo(lookup.found);
    return STATUS_OK;
}

static const char *tls_failure(void)
{
    unsigned long code = ERR_peek_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);

    ERR_clear_error();
    return reason != NULL ? reason : "the connection was closed";
}

static Status load_tls_files(SSL_CTX *context, const TlsSettings *settings, Error *error)
{
    const char *authority = settings->authority_file;
    const char *certificate = settings->certificate_file;
    const char *key = settings->key_file != NULL ? settings->key_file : certificate;

    if (authority == NULL) {
        SSL_CTX_set_default_verify_paths(context);
    } else if (SSL_CTX_load_verify_file(context, authority) != 1) {
        return FAIL(error, "cannot load certificates from %s: %s", authority, tls_failure());
    }
    if (certificate == NULL) {
        return STATUS_OK;
    }
    if (SSL_CTX_use_certificate_chain_file(context, certificate) != 1) {
        return FAIL(error, "cannot load a certificate from %s: %s", certificate, tls_failure());
    }
    if (SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) != 1) {
        return FAIL(error, "cannot load a key from %s: %s", key, tls_failure());
    }
    return STATUS_OK;
}

Status tls_new(const TlsSettings *settings, Tls **tls, Error *error)
{
    SSL_CTX *context = memory_check(SSL_CTX_new(TLS_client_method()));

    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_read_ahead(context, 1);
    if (load_tls_files(context, settings, error) != STATUS_OK) {
        SSL_CTX_free(context);
        return STATUS_FAILED;
    }
    *tls = memory_new(1, sizeof **tls);
    **tls = (Tls){context, settings->server_name};
    return STATUS_OK;
}

void tls_free(Tls *tls)
{
    if (tls != NULL) {
        SSL_CTX_free(tls->context);
        free(tls);
    }
}

static Status await_ready(Socket *socket, bool for_writing, Millis deadline, Error *error)
{
    if (!fiber_await_descriptor(socket->descriptor, for_writing, deadline)) {
        return FAIL(error, "timed out");
    }
    return STATUS_OK;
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

/* The same after a plain call returned `result`. */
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

static Status connect_plain(Socket *opened, const Address *address, Millis deadline, Error *error)
{
    SystemAddress target = {0};
    int on = 1;
    int cause = 0;
    socklen_t cause_size = sizeof cause;

    if (is_v4(address)) {
        target.v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(address->port)};
        memcpy(&target.v4.sin_addr, address->ip, sizeof target.v4.sin_addr);
    } else {
        target.v6.sin6_family = AF_INET6;
        target.v6.sin6_port = htons(address->port);
        memcpy(&target.v6.sin6_addr, address->ip, sizeof target.v6.sin6_addr);
    }

    opened->descriptor =
        socket(target.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (opened->descriptor < 0 ||
        (connect(opened->descriptor, &target.any, sizeof target) != 0 && errno != EINPROGRESS)) {
        return FAIL(error, "%s", strerror(errno));
    }
    setsockopt(opened->descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(opened->descriptor, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);

    TRY(await_ready(opened, true, deadline, error));
    getsockopt(opened->descriptor, SOL_SOCKET, SO_ERROR, &cause, &cause_size);
    return cause == 0 ? STATUS_OK : FAIL(error, "%s", strerror(cause));
}

static Status shake_hands(Socket *socket, const Address *address, Tls *tls, const char *host,
                          Millis deadline, Error *error)
{
    const char *name = tls->server_name != NULL ? tls->server_name : host;
    int result;

    socket->session = memory_check(SSL_new(tls->context));
    SSL_set_fd(socket->session, socket->descriptor);

    X509_VERIFY_PARAM *checks = SSL_get0_param(socket->session);
    if (name == NULL) {
        X509_VERIFY_PARAM_set1_ip(checks, address->ip, address->ip_size);
    } else if (X509_VERIFY_PARAM_set1_ip_asc(checks, name) != 1) {
        X509_VERIFY_PARAM_set1_host(checks, name, 0);
        SSL_set_tlsext_host_name(socket->session, name);
    }

    ERR_clear_error();
    while ((result = SSL_connect(socket->session)) != 1) {
        TRY(await_tls(socket, result, deadline, error));
    }
    return STATUS_OK;
}

Status socket_connect(const Address *address, Tls *tls, const char *host, Millis deadline,
                      Socket **socket, Error *error)
{
    Socket *opened = memory_new(1, sizeof *opened);
    Status status = connect_plain(opened, address, deadline, error);

    if (status == STATUS_OK && tls != NULL) {
        status = shake_hands(opened, address, tls, host, deadline, error);
    }
    if (status != STATUS_OK) {
        socket_free(opened);
        return status;
    }
    *socket = opened;
    return STATUS_OK;
}

Status socket_read(Socket *socket, uint8_t *into, size_t capacity, size_t *size, Error *error)
{
    while (socket->session != NULL) {
        if (SSL_read_ex(socket->session, into, capacity, size) == 1) {
            return STATUS_OK;
        }
        TRY(await_tls(socket, 0, MILLIS_FOREVER, error));
    }
    for (;;) {
        ssize_t result = recv(socket->descriptor, into, capacity, 0);

        if (result > 0) {
            *size = (size_t)result;
            return STATUS_OK;
        }
        TRY(await_plain(socket, result, false, MILLIS_FOREVER, error));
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

void socket_free(Socket *socket)
{
    SSL_free(socket->session);
    if (socket->descriptor >= 0) {
        close(socket->descriptor);
    }
    free(socket);
}
