/* Certificates. Each connection keeps the one that it began with, so a new one disturbs none. */
#include "server.h"

#include <errno.h>
#include <gnutls/gnutls.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tarn/base/memory.h"

struct HttpCertificate {
    gnutls_certificate_credentials_t credentials;
    size_t references;
};

static bool check_readable(const char *path, Error *error)
{
    return access(path, R_OK) == 0 ||
           error_set(error, ERROR_INVALID_REQUEST, "cannot read %s: %s", path, strerror(errno));
}

bool http_load_certificate(const char *chain_file, const char *key_file, HttpCertificate **certificate, Error *error)
{
    if (!check_readable(chain_file, error) || !check_readable(key_file, error))
        return false;
    HttpCertificate *loaded = memory_alloc(sizeof(HttpCertificate));

    loaded->references = 1;
    if (gnutls_certificate_allocate_credentials(&loaded->credentials) < 0)
        abort();
    int status = gnutls_certificate_set_x509_key_file(loaded->credentials, chain_file, key_file, GNUTLS_X509_FMT_PEM);

    if (status >= 0) {
        *certificate = loaded;
        return true;
    }
    tls_release(loaded);
    error_fill(error, ERROR_INVALID_REQUEST, "cannot use the certificate %s with the key %s: %s", chain_file, key_file,
               gnutls_strerror(status));
    return error_hint(error, "both must be PEM, and the key must have no passphrase");
}

void http_replace_certificate(HttpServer *server, HttpCertificate *certificate)
{
    tls_release(server->options.certificate);
    server->options.certificate = certificate;
}

int tls_offer_nothing(void)
{
    return -1;
}

static gnutls_session_t session_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
}

HttpCertificate *tls_present(HttpCertificate *certificate, struct MHD_Connection *connection)
{
    (void)gnutls_credentials_set(session_of(connection), GNUTLS_CRD_CERTIFICATE, certificate->credentials);
    certificate->references++;
    return certificate;
}

void tls_release(HttpCertificate *certificate)
{
    if (certificate == NULL || --certificate->references > 0)
        return;
    gnutls_certificate_free_credentials(certificate->credentials);
    free(certificate);
}

bool tls_send(struct MHD_Connection *connection, const Buffer *bytes)
{
    return gnutls_record_send(session_of(connection), bytes->data, bytes->size) > 0;
}
