/* TCP connections, plain or TLS, for fibers. One fiber may read while another writes. */
#ifndef PAIL_RUNTIME_NET_SOCKET_H
#define PAIL_RUNTIME_NET_SOCKET_H

#include "runtime/buffer.h"
#include "runtime/clock.h"
#include "runtime/net/tls.h"

typedef struct Socket Socket;

/*
 * `tls` may be NULL. Otherwise the server's certificate must name `host`, or the address if that
 * is NULL. May yield.
 */
Status socket_connect(const Address *address, Tls *tls, const char *host, Millis deadline,
                      Socket **connected, Error *error);

/* Takes over an accepted descriptor. The TLS handshake, if any, is part of the first read. */
Socket *socket_adopt(int descriptor, Tls *tls);

Address socket_own_address(const Socket *socket);

/* Reads between 1 and `capacity` bytes. The end of the stream is a failure. May yield. */
Status socket_read(Socket *socket, uint8_t *into, size_t capacity, Millis deadline, size_t *size,
                   Error *error);

/* Writes all of the bytes. May yield. */
Status socket_write(Socket *socket, Bytes bytes, Millis deadline, Error *error);

/* Makes waiting and later reads and writes fail. */
void socket_interrupt(Socket *socket);

/* Ends the stream for the reader, after what has arrived. Writes go on. */
void socket_stop_reading(Socket *socket);

/* Ends the stream for the other end. Reads go on. */
void socket_stop_writing(Socket *socket);

/* No fiber may be using it. */
void socket_free(Socket *socket);

#endif
