#include "tape/redaction/masks.h"

#include "tape/redact.h"

#include <assert.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#define MASK_PREFIX "masked"
#define NUMBER_PREFIX "1999"

enum { MASK_DIGITS = 18, MASK_SIZE = sizeof MASK_PREFIX - 1 + MASK_DIGITS, NUMBER_DIGITS = 6 };

static const char hex_digits[] = "0123456789abcdef";

struct masker {
    EVP_MAC_CTX *hmac;
};

struct masker *masker_new(struct text key)
{
    EVP_MAC *method = memory_check(EVP_MAC_fetch(NULL, "HMAC", NULL));
    struct masker *masker = NEW(struct masker);
    masker->hmac = memory_check(EVP_MAC_CTX_new(method));
    EVP_MAC_free(method);
    OSSL_PARAM parameters[] = {OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, "SHA256", 0),
                               OSSL_PARAM_construct_end()};
    if (!EVP_MAC_init(masker->hmac, (const unsigned char *)key.data, key.size, parameters))
        memory_check(NULL);
    return masker;
}

void masker_free(struct masker *masker)
{
    if (!masker)
        return;
    EVP_MAC_CTX_free(masker->hmac);
    free(masker);
}

struct digest {
    unsigned char bytes[SHA256_DIGEST_LENGTH];
};

static struct digest digest_of(struct masker *masker, struct text plain)
{
    struct digest digest = {0};
    if (!masker)
        return digest;
    if (!EVP_MAC_init(masker->hmac, NULL, 0, NULL) ||
        !EVP_MAC_update(masker->hmac, (const unsigned char *)plain.data, plain.size) ||
        !EVP_MAC_final(masker->hmac, digest.bytes, NULL, sizeof digest.bytes))
        memory_check(NULL);
    return digest;
}

void mask_text(struct masker *masker, struct text plain, struct buffer *out)
{
    struct digest digest = digest_of(masker, plain);
    char mask[MASK_SIZE + 1] = MASK_PREFIX;
    for (size_t i = 0; i < MASK_DIGITS; i++)
        mask[strlen(MASK_PREFIX) + i] = hex_digits[digest.bytes[i] % 16];
    buffer_append(out, (struct text){mask, MASK_SIZE});
}

void mask_number(struct masker *masker, struct text number, struct buffer *out)
{
    struct digest digest = digest_of(masker, number);
    buffer_add(out, NUMBER_PREFIX);
    for (size_t i = 0; i < NUMBER_DIGITS; i++)
        buffer_put(out, hex_digits[digest.bytes[i] % 10]);
}

bool is_mask(struct text text)
{
    if (text.size != MASK_SIZE || !text_skip(&text, MASK_PREFIX))
        return false;
    for (size_t i = 0; i < text.size; i++)
        if (!memchr(hex_digits, text.data[i], sizeof hex_digits - 1))
            return false;
    return true;
}

bool is_masked_number(struct text number)
{
    return text_skip(&number, NUMBER_PREFIX) && number.size == NUMBER_DIGITS;
}

bool holds_mask(struct text text)
{
    while (text.size >= MASK_SIZE) {
        const char *found = memmem(text.data, text.size, MASK_PREFIX, strlen(MASK_PREFIX));
        if (!found)
            return false;
        text = text_from(text, (size_t)(found - text.data));
        if (is_mask((struct text){text.data, MIN(text.size, MASK_SIZE)}))
            return true;
        text = text_from(text, 1);
    }
    return false;
}

struct buffer *rewrite_replace(struct rewrite *rewrite, struct text span)
{
    assert(span.data >= rewrite->source.data);
    struct text before = {rewrite->source.data, (size_t)(span.data - rewrite->source.data)};
    assert(before.size + span.size <= rewrite->source.size);
    buffer_append(rewrite->out, before);
    rewrite->source = text_from(rewrite->source, before.size + span.size);
    rewrite->has_changed = true;
    return rewrite->out;
}

bool rewrite_finish(struct rewrite *rewrite)
{
    if (rewrite->has_changed)
        buffer_append(rewrite->out, rewrite->source);
    return rewrite->has_changed;
}
