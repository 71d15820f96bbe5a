/* JSON Web Tokens, signed as kube-apiserver signs them: RS256, ES256, ES384 or ES512. */
#pragma once

#include "common/json/scan.h"

#include <openssl/types.h>

/* All zeros has no keys yet. */
struct jwt_keys {
    EVP_PKEY *signing;
    VECTOR(EVP_PKEY *) verifying;
};

/* Each is PEM, or NULL. `verifying` may hold public keys, private keys and certificates. */
bool jwt_keys_read(struct jwt_keys *keys, const char *signing, const char *verifying,
                   struct error *error);
void jwt_keys_free(struct jwt_keys *keys);

/* Appends a token. With no key to sign with, it first makes one, which also verifies. */
void jwt_sign(struct jwt_keys *keys, struct text claims, struct buffer *out);

/* If one of the keys has signed the token, puts its claims into an empty buffer, as valid JSON. */
bool jwt_verify(const struct jwt_keys *keys, struct text token, struct buffer *claims);
