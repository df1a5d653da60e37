/* Outgoing TCP connections, plain or TLS, for fibers. One fiber may read while another writes. */
#ifndef PAIL_RUNTIME_SOCKET_H
#define PAIL_RUNTIME_SOCKET_H

#include "runtime/buffer.h"
#include "runtime/clock.h"

#include <netinet/in.h>

typedef struct Address {
    uint8_t ip[sizeof(struct in6_addr)];
    uint8_t ip_size; /* 4 or 16 */
    uint16_t port;
} Address;

typedef struct AddressText {
    char text[INET6_ADDRSTRLEN + sizeof "[]:65535"];
} AddressText;

AddressText address_text(const Address *address);
bool address_equal(const Address *left, const Address *right);

/* Looks up every address of a host, into the arena. May yield. */
Status address_resolve(const char *host, uint16_t port, Arena *arena, Address **addresses,
                       size_t *count, Error *error);

typedef struct TlsSettings {
    bool enabled;
    const char *authority_file; /* NULL: the system's authorities */
    const char *certificate_file;
    const char *key_file;
    const char *server_name; /* NULL: each server's own name or address */
} TlsSettings;

typedef struct Tls Tls;

Status tls_new(const TlsSettings *settings, Tls **tls, Error *error);
void tls_free(Tls *tls);

typedef struct Socket Socket;

/*
 * `tls` may be NULL. Otherwise the server's certificate must name `host`, or the address if that
 * is NULL. May yield.
 */
Status socket_connect(const Address *address, Tls *tls, const char *host, Millis deadline,
                      Socket **socket, Error *error);

/* Reads between 1 and `capacity` bytes. The end of the stream is a failure. May yield. */
Status socket_read(Socket *socket, uint8_t *into, size_t capacity, size_t *size, Error *error);

/* Writes all of the bytes. May yield. */
Status socket_write(Socket *socket, Bytes bytes, Millis deadline, Error *error);

/* Makes waiting and later reads and writes fail. */
void socket_interrupt(Socket *socket);

/* No fiber may be using it. */
void socket_free(Socket *socket);

#endif
