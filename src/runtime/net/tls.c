#include "runtime/net/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

struct Tls {
    SSL_CTX *context;
    const char *server_name;
    bool is_server;
};

const char *tls_failure(void)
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
    SSL_CTX *context = memory_check(SSL_CTX_new(TLS_method()));
    bool verifies = !settings->is_server || settings->authority_file != NULL;

    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_verify(context, verifies ? SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0,
                       NULL);
    SSL_CTX_set_session_id_context(context, (const uint8_t *)"pail", strlen("pail"));
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_read_ahead(context, 1);
    if (load_tls_files(context, settings, error) != STATUS_OK) {
        SSL_CTX_free(context);
        return STATUS_FAILED;
    }
    *tls = memory_new(1, sizeof **tls);
    **tls = (Tls){context, settings->server_name, settings->is_server};
    return STATUS_OK;
}

void tls_free(Tls *tls)
{
    if (tls != NULL) {
        SSL_CTX_free(tls->context);
        free(tls);
    }
}

SSL *tls_start_session(const Tls *tls, const Address *server, const char *host)
{
    const char *name = tls->server_name != NULL ? tls->server_name : host;
    SSL *session = memory_check(SSL_new(tls->context));
    X509_VERIFY_PARAM *checks = SSL_get0_param(session);

    if (tls->is_server) {
        SSL_set_accept_state(session);
        return session;
    }
    SSL_set_connect_state(session);
    if (name == NULL) {
        X509_VERIFY_PARAM_set1_ip(checks, server->ip, server->ip_size);
    } else if (X509_VERIFY_PARAM_set1_ip_asc(checks, name) != 1) {
        X509_VERIFY_PARAM_set1_host(checks, name, 0);
        SSL_set_tlsext_host_name(session, name);
    }
    ERR_clear_error();
    return session;
}
