#include "common/net/tls.h"

#include "common/base/random.h"

#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

static const unsigned char protocols[] = "\x02h2\x08http/1.1";

struct tls_context {
    SSL_CTX *ssl;
    char *server_name; /* NULL on a server */
};

struct tls_session {
    SSL *ssl;
    struct text arriving; /* during `tls_receive` */
    struct buffer *wire;  /* where OpenSSL writes: the caller's during `tls_send`, else `unsent` */
    struct buffer unsent;
    struct tls_peer *peer; /* once it has been asked for */
};

static bool fail_in_openssl(struct error *error, const char *what)
{
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    ERR_clear_error();
    return fail(error, "%s: %s", what, reason ? reason : "closed by the peer");
}

static bool is_ip_address(const char *host)
{
    struct in6_addr ignored;
    return inet_pton(AF_INET, host, &ignored) == 1 || inet_pton(AF_INET6, host, &ignored) == 1;
}

static void drain(BIO *source, struct buffer *out)
{
    int size = (int)BIO_ctrl_pending(source);
    if (size > 0)
        size = BIO_read(source, buffer_reserve(out, (size_t)size), size);
    if (size > 0)
        buffer_commit(out, (size_t)size);
}

static struct tls_context *new_context(const SSL_METHOD *method)
{
    struct tls_context *context = NEW(struct tls_context);
    context->ssl = memory_check(SSL_CTX_new(method));
    SSL_CTX_set_min_proto_version(context->ssl, TLS1_2_VERSION);
    SSL_CTX_set_mode(context->ssl, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_options(context->ssl, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
    SSL_CTX_set_num_tickets(context->ssl, 0);
    return context;
}

void tls_context_free(struct tls_context *context)
{
    if (!context)
        return;
    SSL_CTX_free(context->ssl);
    free(context->server_name);
    free(context);
}

static bool extend(X509 *certificate, X509 *issuer, int kind, const char *value)
{
    X509V3_CTX context;
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, &context, kind, value);
    bool ok = extension && X509_add_ext(certificate, extension, -1);
    X509_EXTENSION_free(extension);
    return ok;
}

static bool describe(X509 *certificate, X509 *issuer, EVP_PKEY *key, const char *name)
{
    const long day = 24L * 60 * 60;
    return X509_set_version(certificate, X509_VERSION_3) &&
           ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), random_entropy() >> 1) &&
           X509_gmtime_adj(X509_getm_notBefore(certificate), -day) &&
           X509_gmtime_adj(X509_getm_notAfter(certificate), 365 * day) &&
           X509_set_pubkey(certificate, key) &&
           X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                                      (const unsigned char *)name, -1, -1, 0) &&
           X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) &&
           extend(certificate, issuer, NID_subject_key_identifier, "hash") &&
           extend(certificate, issuer, NID_authority_key_identifier, "keyid:always");
}

/* A new authority, and a server's certificate that it has signed. */
struct chain {
    X509 *root, *leaf;
    EVP_PKEY *key; /* the leaf's */
};

static void chain_free(struct chain *chain)
{
    X509_free(chain->root);
    X509_free(chain->leaf);
    EVP_PKEY_free(chain->key);
}

/* It is for loopback and for each of the hosts. Free it even after a failure. */
static bool make_chain(struct chain *chain, char *const *hosts, size_t count, struct error *error)
{
    AUTO_BUFFER names = {0};
    buffer_add(&names, "DNS:localhost,IP:127.0.0.1,IP:::1");
    for (size_t i = 0; i < count; i++)
        buffer_printf(&names, ",%s:%s", is_ip_address(hosts[i]) ? "IP" : "DNS", hosts[i]);
    EVP_PKEY *root_key = EVP_EC_gen("P-256"), *key = EVP_EC_gen("P-256");
    X509 *root = memory_check(X509_new()), *leaf = memory_check(X509_new());
    *chain = (struct chain){root, leaf, key};
    bool ok = root_key && key && describe(root, root, root_key, "kubetape authority") &&
              extend(root, root, NID_basic_constraints, "critical,CA:TRUE") &&
              extend(root, root, NID_key_usage, "critical,keyCertSign") &&
              X509_sign(root, root_key, EVP_sha256()) && describe(leaf, root, key, "kubetape") &&
              extend(leaf, root, NID_subject_alt_name, names.data) &&
              extend(leaf, root, NID_ext_key_usage, "serverAuth") &&
              X509_sign(leaf, root_key, EVP_sha256());
    EVP_PKEY_free(root_key);
    return ok || fail_in_openssl(error, "cannot make a certificate");
}

static void write_certificate(X509 *certificate, struct buffer *out)
{
    BIO *pem = memory_check(BIO_new(BIO_s_mem()));
    PEM_write_bio_X509(pem, certificate);
    drain(pem, out);
    BIO_free(pem);
}

bool tls_issue(const string_list *hosts, struct tls_issued *issued, struct error *error)
{
    SCOPED(chain_free) struct chain chain = {0};
    if (!make_chain(&chain, hosts->items, hosts->count, error))
        return false;
    write_certificate(chain.root, &issued->authority);
    write_certificate(chain.leaf, &issued->certificate);
    BIO *pem = memory_check(BIO_new(BIO_s_mem()));
    bool ok = PEM_write_bio_PrivateKey(pem, chain.key, NULL, NULL, 0, NULL, NULL);
    drain(pem, &issued->key);
    BIO_free(pem);
    return ok || fail_in_openssl(error, "cannot write a key");
}

void tls_issued_free(struct tls_issued *issued)
{
    buffer_free(&issued->authority);
    buffer_free(&issued->certificate);
    buffer_free(&issued->key);
}

static int choose_protocol(UNUSED SSL *ssl, const unsigned char **chosen, unsigned char *size,
                           const unsigned char *offered, unsigned offered_size, UNUSED void *data)
{
    int result = SSL_select_next_proto((unsigned char **)chosen, size, protocols,
                                       sizeof protocols - 1, offered, offered_size);
    return result == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
}

static struct tls_context *new_server_context(void)
{
    struct tls_context *context = new_context(TLS_server_method());
    /* kube-apiserver's order. Encrypting is most of what a watch costs, and the first is quickest.
     */
    SSL_CTX_set_options(context->ssl, SSL_OP_CIPHER_SERVER_PREFERENCE);
    SSL_CTX_set_ciphersuites(
        context->ssl, "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256");
    SSL_CTX_set_alpn_select_cb(context->ssl, choose_protocol, NULL);
    return context;
}

struct tls_context *tls_server_new(const char *host, struct buffer *authority, struct error *error)
{
    SCOPED(chain_free) struct chain chain = {0};
    if (!make_chain(&chain, (char *const *)&host, *host != '\0', error))
        return NULL;
    write_certificate(chain.root, authority);
    struct tls_context *context = new_server_context();
    if (SSL_CTX_use_cert_and_key(context->ssl, chain.leaf, chain.key, NULL, 1))
        return context;
    fail_in_openssl(error, "cannot use a new certificate");
    tls_context_free(context);
    return NULL;
}

static BIO *reader_of(struct text pem)
{
    return memory_check(BIO_new_mem_buf(pem.data, (int)pem.size));
}

static bool trust(SSL_CTX *ssl, struct text pem, struct error *error)
{
    if (!pem.size) {
        if (!SSL_CTX_set_default_verify_paths(ssl))
            return fail_in_openssl(error, "cannot read the system's certificate authorities");
        return true;
    }
    BIO *reader = reader_of(pem);
    int count = 0;
    /* As Go does, it passes over a block that is damaged. Each read takes at least a line. */
    while (!BIO_eof(reader)) {
        X509 *certificate = PEM_read_bio_X509(reader, NULL, NULL, NULL);
        if (certificate)
            count += X509_STORE_add_cert(SSL_CTX_get_cert_store(ssl), certificate);
        X509_free(certificate);
    }
    BIO_free(reader);
    ERR_clear_error();
    if (!count)
        return fail(error, "the certificate authority holds no PEM certificate");
    return true;
}

/* `side` is "client" or "server". */
static bool identify(SSL_CTX *ssl, const char *side, struct text chain_pem, struct text key_pem,
                     struct error *error)
{
    BIO *chain = reader_of(chain_pem), *key_reader = reader_of(key_pem);
    X509 *certificate = PEM_read_bio_X509(chain, NULL, NULL, NULL);
    /* The empty passphrase keeps OpenSSL from asking for one at the terminal. */
    EVP_PKEY *key = PEM_read_bio_PrivateKey(key_reader, NULL, NULL, (char *)"");
    AUTO_FREE char *mismatch = string_format("cannot use the %s certificate with its key", side);
    bool ok = true;
    if (!certificate)
        ok = fail(error, "the %s certificate is missing or is not PEM", side);
    else if (!key)
        ok = fail(error, "the %s key is missing, encrypted or not PEM", side);
    else if (!SSL_CTX_use_cert_and_key(ssl, certificate, key, NULL, 1))
        ok = fail_in_openssl(error, mismatch);
    for (X509 *issuer; ok && (issuer = PEM_read_bio_X509(chain, NULL, NULL, NULL));) {
        SSL_CTX_add1_chain_cert(ssl, issuer);
        X509_free(issuer);
    }
    ERR_clear_error();
    X509_free(certificate);
    EVP_PKEY_free(key);
    BIO_free(chain);
    BIO_free(key_reader);
    return ok;
}

struct tls_context *tls_server_from(const char *certificate, const char *key, struct error *error)
{
    struct tls_context *context = new_server_context();
    if (identify(context->ssl, "server", text_of(certificate), text_of(key), error))
        return context;
    tls_context_free(context);
    return NULL;
}

static int let_pass(UNUSED int is_valid, UNUSED X509_STORE_CTX *chain)
{
    return true;
}

bool tls_server_ask_clients(struct tls_context *context, const char *authority, struct error *error)
{
    SSL_CTX_set_verify(context->ssl, SSL_VERIFY_PEER, let_pass);
    SSL_CTX_set_session_cache_mode(context->ssl, SSL_SESS_CACHE_OFF);
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context->ssl), X509_V_FLAG_PARTIAL_CHAIN);
    if (!*authority) /* which would trust the system's */
        return fail(error, "the certificate authority of clients is empty");
    return trust(context->ssl, text_of(authority), error);
}

struct tls_context *tls_client_new(const struct tls_client_settings *settings, struct error *error)
{
    struct tls_context *context = new_context(TLS_client_method());
    context->server_name = string_copy(settings->server_name);
    if (!settings->is_http1_only)
        SSL_CTX_set_alpn_protos(context->ssl, protocols, sizeof protocols - 1);
    SSL_CTX_set_verify(context->ssl, settings->insecure ? SSL_VERIFY_NONE : SSL_VERIFY_PEER, NULL);
    X509_VERIFY_PARAM *wanted = SSL_CTX_get0_param(context->ssl);
    /* As in Go, any certificate of the bundle may end a chain. */
    X509_VERIFY_PARAM_set_flags(wanted, X509_V_FLAG_PARTIAL_CHAIN);
    if (is_ip_address(context->server_name))
        X509_VERIFY_PARAM_set1_ip_asc(wanted, context->server_name);
    else
        X509_VERIFY_PARAM_set1_host(wanted, context->server_name, 0);
    bool has_identity = settings->certificate.size || settings->key.size;
    if ((settings->insecure || trust(context->ssl, buffer_text(&settings->authority), error)) &&
        (!has_identity || identify(context->ssl, "client", buffer_text(&settings->certificate),
                                   buffer_text(&settings->key), error)))
        return context;
    tls_context_free(context);
    return NULL;
}

static int read_arriving(BIO *bio, char *room, size_t room_size, size_t *size)
{
    struct tls_session *session = BIO_get_data(bio);
    BIO_clear_retry_flags(bio);
    *size = MIN(room_size, session->arriving.size);
    if (!*size) {
        BIO_set_retry_read(bio);
        return false;
    }
    memcpy(room, session->arriving.data, *size);
    session->arriving = text_from(session->arriving, *size);
    return true;
}

static int write_wire(BIO *bio, const char *bytes, size_t size, size_t *written)
{
    struct tls_session *session = BIO_get_data(bio);
    buffer_append(session->wire, (struct text){bytes, size});
    *written = size;
    return true;
}

static long control(UNUSED BIO *bio, int command, UNUSED long number, UNUSED void *pointer)
{
    return command == BIO_CTRL_FLUSH;
}

/* A memory BIO would clear and copy each byte once more, in a buffer for each connection. */
static BIO *bio_of(struct tls_session *session)
{
    static BIO_METHOD *method;
    if (!method) {
        method = memory_check(BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "session"));
        BIO_meth_set_read_ex(method, read_arriving);
        BIO_meth_set_write_ex(method, write_wire);
        BIO_meth_set_ctrl(method, control);
    }
    BIO *bio = memory_check(BIO_new(method));
    BIO_set_data(bio, session);
    BIO_set_init(bio, true);
    return bio;
}

struct tls_session *tls_session_new(struct tls_context *context)
{
    struct tls_session *session = NEW(struct tls_session);
    session->ssl = memory_check(SSL_new(context->ssl));
    session->wire = &session->unsent;
    BIO *bio = bio_of(session);
    SSL_set_bio(session->ssl, bio, bio);
    if (!context->server_name) {
        SSL_set_accept_state(session->ssl);
        return session;
    }
    if (!is_ip_address(context->server_name))
        SSL_set_tlsext_host_name(session->ssl, context->server_name);
    SSL_connect(session->ssl);
    return session;
}

void tls_session_free(struct tls_session *session)
{
    if (!session)
        return;
    if (session->peer) {
        free(session->peer->name);
        free(session->peer->uid);
        string_list_free(&session->peer->organizations);
        free(session->peer);
    }
    SSL_free(session->ssl);
    buffer_free(&session->unsent);
    free(session);
}

static void read_subject_entry(struct tls_peer *peer, const X509_NAME_ENTRY *entry)
{
    const char *const uid_type = "1.3.6.1.4.1.57683.2"; /* Kubernetes' own */
    const ASN1_OBJECT *type = X509_NAME_ENTRY_get_object(entry);
    char number[64];
    OBJ_obj2txt(number, sizeof number, type, true);
    unsigned char *bytes = NULL;
    int size = ASN1_STRING_to_UTF8(&bytes, X509_NAME_ENTRY_get_data(entry));
    struct text value = {(const char *)bytes, (size_t)MAX(size, 0)};
    if (size < 0 || memchr(bytes, 0, value.size))
        peer->is_trusted = false;
    else if (OBJ_obj2nid(type) == NID_commonName)
        string_replace(&peer->name, text_copy(value));
    else if (OBJ_obj2nid(type) == NID_organizationName)
        VECTOR_PUSH(&peer->organizations, text_copy(value));
    else if (string_equal(number, uid_type))
        string_replace(&peer->uid, text_copy(value));
    OPENSSL_free(bytes);
}

const struct tls_peer *tls_peer(struct tls_session *session)
{
    const X509 *certificate = SSL_get0_peer_certificate(session->ssl);
    if (session->peer || !certificate)
        return session->peer;
    struct tls_peer *peer = NEW(struct tls_peer);
    peer->is_trusted = SSL_get_verify_result(session->ssl) == X509_V_OK;
    peer->name = string_copy("");
    const X509_NAME *subject = X509_get_subject_name(certificate);
    for (int i = 0; i < X509_NAME_entry_count(subject); i++)
        read_subject_entry(peer, X509_NAME_get_entry(subject, i));
    unsigned char hash[SHA256_DIGEST_LENGTH] = {0};
    X509_digest(certificate, EVP_sha256(), hash, NULL);
    for (size_t i = 0; i < sizeof hash; i++)
        snprintf(peer->fingerprint + 2 * i, 3, "%02x", hash[i]);
    session->peer = peer;
    return peer;
}

bool tls_receive(struct tls_session *session, struct text wire, struct buffer *plain,
                 struct error *error)
{
    enum { RECORD = 16 * 1024 };
    SSL *ssl = session->ssl;
    session->arriving = wire;
    int size;
    while ((size = SSL_read(ssl, buffer_reserve(plain, RECORD), RECORD)) > 0)
        buffer_commit(plain, (size_t)size);
    session->arriving = NO_TEXT;
    int code = SSL_get_error(ssl, size);
    if (code == SSL_ERROR_WANT_READ || code == SSL_ERROR_ZERO_RETURN)
        return true;
    long verdict = SSL_get_verify_result(ssl);
    if (verdict == X509_V_OK || SSL_get_verify_mode(ssl) == SSL_VERIFY_NONE)
        return fail_in_openssl(error, "TLS failed");
    ERR_clear_error();
    return fail(error, "the server's certificate is not trusted: %s",
                X509_verify_cert_error_string(verdict));
}

void tls_send(struct tls_session *session, struct text plain, struct buffer *wire)
{
    buffer_append(wire, buffer_text(&session->unsent));
    buffer_free(&session->unsent);
    session->wire = wire;
    if (plain.size && SSL_write(session->ssl, plain.data, (int)plain.size) <= 0)
        ERR_clear_error(); /* the peer has closed, which reading finds out */
    session->wire = &session->unsent;
}

bool tls_is_ready(const struct tls_session *session)
{
    return SSL_is_init_finished(session->ssl);
}

bool tls_has_output(const struct tls_session *session)
{
    return session->unsent.size > 0;
}

bool tls_chose_http2(const struct tls_session *session)
{
    const unsigned char *name;
    unsigned size;
    SSL_get0_alpn_selected(session->ssl, &name, &size);
    return text_is((struct text){(const char *)name, size}, "h2");
}
