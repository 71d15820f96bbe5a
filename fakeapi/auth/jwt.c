#include "fakeapi/auth/jwt.h"

#include "common/base/encoding.h"
#include "common/json/write.h"

#include <assert.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/sha.h>

struct algorithm {
    const char *name, *key_type, *digest;
    int bits; /* of its curve; 0 for RSA */
};

/* NULL for a key that Kubernetes does not take. */
static const struct algorithm *algorithm_of(const EVP_PKEY *key)
{
    static const struct algorithm algorithms[] = {{"RS256", "RSA", "SHA256", 0},
                                                  {"ES256", "EC", "SHA256", 256},
                                                  {"ES384", "EC", "SHA384", 384},
                                                  {"ES512", "EC", "SHA512", 521}};
    ARRAY_EACH (row, algorithms)
        if (EVP_PKEY_is_a(key, row->key_type) &&
            (!row->bits || row->bits == EVP_PKEY_get_bits(key)))
            return row;
    return NULL;
}

/* The key in the next block of PEM, or NULL. */
static EVP_PKEY *read_key(BIO *reader, bool must_be_private)
{
    char *name = NULL, *header = NULL;
    unsigned char *bytes = NULL;
    long size = 0;
    if (!PEM_read_bio(reader, &name, &header, &bytes, &size))
        return NULL;
    const unsigned char *next = bytes;
    EVP_PKEY *key = NULL;
    if (text_ends(text_of(name), "PRIVATE KEY")) {
        key = d2i_AutoPrivateKey(NULL, &next, size);
    } else if (!must_be_private && string_equal(name, "CERTIFICATE")) {
        X509 *certificate = d2i_X509(NULL, &next, size);
        key = certificate ? X509_get_pubkey(certificate) : NULL;
        X509_free(certificate);
    } else if (!must_be_private) {
        key = d2i_PUBKEY(NULL, &next, size);
    }
    OPENSSL_free(name);
    OPENSSL_free(header);
    OPENSSL_free(bytes);
    if (key && algorithm_of(key))
        return key;
    EVP_PKEY_free(key);
    return NULL;
}

bool jwt_keys_read(struct jwt_keys *keys, const char *signing, const char *verifying,
                   struct error *error)
{
    BIO *reader = memory_check(BIO_new_mem_buf(signing ? signing : "", -1));
    while (!keys->signing && !BIO_eof(reader))
        keys->signing = read_key(reader, true);
    BIO_free(reader);
    reader = memory_check(BIO_new_mem_buf(verifying ? verifying : "", -1));
    while (!BIO_eof(reader)) {
        EVP_PKEY *key = read_key(reader, false);
        if (key)
            VECTOR_PUSH(&keys->verifying, key);
    }
    BIO_free(reader);
    ERR_clear_error();
    if (signing && !keys->signing)
        return fail(error, "the key that signs service accounts' tokens is no private RSA or "
                           "ECDSA key in PEM");
    if (verifying && !keys->verifying.count)
        return fail(error, "the keys that verify service accounts' tokens hold no RSA or ECDSA "
                           "key in PEM");
    return true;
}

void jwt_keys_free(struct jwt_keys *keys)
{
    EVP_PKEY_free(keys->signing);
    VECTOR_EACH (key, &keys->verifying)
        EVP_PKEY_free(*key);
    free(keys->verifying.items);
}

/* Base64 with the alphabet of URLs, and no padding. */
static void encode(struct buffer *out, struct text bytes)
{
    AUTO_BUFFER usual = {0};
    base64_encode(&usual, bytes);
    for (const char *c = buffer_string(&usual); *c && *c != '='; c++)
        buffer_put(out, (char)(*c == '+' ? '-' : *c == '/' ? '_' : *c));
}

static bool decode(struct buffer *out, struct text text)
{
    AUTO_BUFFER usual = {0};
    for (const char *c = text.data; text.size && c < text.data + text.size; c++)
        buffer_put(&usual, (char)(*c == '-' ? '+' : *c == '_' ? '/' : *c));
    while (usual.size % 4)
        buffer_put(&usual, '=');
    return base64_decode(out, buffer_text(&usual));
}

/* The hash of its public part, as in Kubernetes' keyIDFromPublicKey. */
static void write_key_id(struct buffer *out, const EVP_PKEY *key)
{
    unsigned char *bytes = NULL, hash[SHA256_DIGEST_LENGTH];
    int size = i2d_PUBKEY(key, &bytes);
    SHA256(memory_check(bytes), (size_t)size, hash);
    OPENSSL_free(bytes);
    encode(out, (struct text){(const char *)hash, sizeof hash});
}

/* OpenSSL spells an ECDSA signature in DER, and RFC 7518, 3.4 as two numbers of one width. */
static void to_pair(struct buffer *signature, int width)
{
    const unsigned char *next = (const unsigned char *)signature->data;
    ECDSA_SIG *parsed = memory_check(d2i_ECDSA_SIG(NULL, &next, (long)signature->size));
    buffer_truncate(signature, 0);
    unsigned char *room = (unsigned char *)buffer_reserve(signature, 2 * (size_t)width);
    BN_bn2binpad(ECDSA_SIG_get0_r(parsed), room, width);
    BN_bn2binpad(ECDSA_SIG_get0_s(parsed), room + width, width);
    buffer_commit(signature, 2 * (size_t)width);
    ECDSA_SIG_free(parsed);
}

static void from_pair(struct text pair, struct buffer *out)
{
    const unsigned char *bytes = (const unsigned char *)pair.data;
    int width = (int)(pair.size / 2);
    ECDSA_SIG *parsed = memory_check(ECDSA_SIG_new());
    ECDSA_SIG_set0(parsed, memory_check(BN_bin2bn(bytes, width, NULL)),
                   memory_check(BN_bin2bn(bytes + width, width, NULL)));
    unsigned char *room = (unsigned char *)buffer_reserve(out, (size_t)i2d_ECDSA_SIG(parsed, NULL));
    buffer_commit(out, (size_t)i2d_ECDSA_SIG(parsed, &room));
    ECDSA_SIG_free(parsed);
}

static int width_of(const struct algorithm *algorithm)
{
    return (algorithm->bits + 7) / 8;
}

void jwt_sign(struct jwt_keys *keys, struct text claims, struct buffer *out)
{
    if (!keys->signing) {
        keys->signing = memory_check(EVP_EC_gen("P-256"));
        EVP_PKEY_up_ref(keys->signing);
        VECTOR_PUSH(&keys->verifying, keys->signing);
    }
    const struct algorithm *algorithm = algorithm_of(keys->signing);
    assert(algorithm);
    AUTO_BUFFER id = {0}, header = {0}, body = {0}, signature = {0};
    write_key_id(&id, keys->signing);
    json_write(&header, "{'alg':%s,'kid':%s}", algorithm->name, id.data);
    encode(&body, buffer_text(&header));
    buffer_put(&body, '.');
    encode(&body, claims);
    size_t size = (size_t)EVP_PKEY_get_size(keys->signing);
    EVP_MD_CTX *context = memory_check(EVP_MD_CTX_new());
    if (EVP_DigestSignInit_ex(context, NULL, algorithm->digest, NULL, NULL, keys->signing, NULL) &&
        EVP_DigestSign(context, (unsigned char *)buffer_reserve(&signature, size), &size,
                       (const unsigned char *)body.data, body.size))
        buffer_commit(&signature, size);
    EVP_MD_CTX_free(context);
    if (algorithm->bits && signature.size)
        to_pair(&signature, width_of(algorithm));
    buffer_printf(out, "%s.", body.data);
    encode(out, buffer_text(&signature));
}

/* The key decides the algorithm, whatever the token's header says. */
static bool has_signed(EVP_PKEY *key, struct text body, struct text signature)
{
    const struct algorithm *algorithm = algorithm_of(key);
    assert(algorithm);
    AUTO_BUFFER converted = {0};
    if (algorithm->bits) {
        if (signature.size != 2 * (size_t)width_of(algorithm))
            return false;
        from_pair(signature, &converted);
        signature = buffer_text(&converted);
    }
    EVP_MD_CTX *context = memory_check(EVP_MD_CTX_new());
    bool ok = EVP_DigestVerifyInit_ex(context, NULL, algorithm->digest, NULL, NULL, key, NULL) &&
              EVP_DigestVerify(context, (const unsigned char *)signature.data, signature.size,
                               (const unsigned char *)body.data, body.size) == 1;
    EVP_MD_CTX_free(context);
    ERR_clear_error();
    return ok;
}

bool jwt_verify(const struct jwt_keys *keys, struct text token, struct buffer *claims)
{
    struct text rest = token;
    struct text header = text_cut(&rest, '.'), payload = text_cut(&rest, '.');
    AUTO_BUFFER signature = {0}, decoded = {0};
    if (!rest.size || !decode(&signature, rest) || !decode(&decoded, payload))
        return false;
    struct text body = {token.data, header.size + 1 + payload.size};
    struct text json = buffer_text(&decoded);
    struct error ignored;
    VECTOR_EACH (key, &keys->verifying) {
        if (has_signed(*key, body, buffer_text(&signature)) && json_validate(&json, &ignored)) {
            json_compact(claims, json);
            return true;
        }
    }
    return false;
}
