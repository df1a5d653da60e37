/* Sets OpenSSL up for either end of a connection: certificates, and what is verified. */
#ifndef PAIL_RUNTIME_NET_TLS_H
#define PAIL_RUNTIME_NET_TLS_H

#include "runtime/net/address.h"

#include <openssl/types.h>

typedef struct TlsSettings {
    bool enabled;
    bool is_server;
    /* NULL: a client trusts the system's authorities, and a server asks for no certificate. */
    const char *authority_file;
    const char *certificate_file;
    const char *key_file;
    const char *server_name; /* NULL: each server's own name or address */
} TlsSettings;

/* Threads may share one. */
typedef struct Tls Tls;

Status tls_new(const TlsSettings *settings, Tls **tls, Error *error);
void tls_free(Tls *tls);

/* For socket.c. A client expects `host` in the certificate, or the address if that is NULL. */
SSL *tls_start_session(const Tls *tls, const Address *server, const char *host);

/* Takes the cause of the last failure off OpenSSL's queue. */
const char *tls_failure(void);

#endif
