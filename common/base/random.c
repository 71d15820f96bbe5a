#include "common/base/random.h"

#include <inttypes.h>
#include <openssl/rand.h>
#include <stdio.h>

/* SplitMix64. */
uint64_t random_next(uint64_t *state)
{
    uint64_t bits = (*state += 0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

uint64_t random_mix(uint64_t seed, uint64_t value)
{
    uint64_t state = random_next(&seed) ^ value;
    return random_next(&state);
}

uint64_t random_mix_text(uint64_t seed, struct text text)
{
    for (size_t i = 0; i < text.size; i++)
        seed = random_mix(seed, (unsigned char)text.data[i]);
    return seed;
}

double random_fraction(uint64_t bits)
{
    return (double)(bits >> 11) * 0x1p-53;
}

struct short_string random_uuid(uint64_t *state)
{
    uint64_t high = random_next(state), low = random_next(state);
    struct short_string label;
    snprintf(label.text, sizeof label.text, "%08x-%04x-4%03x-%04x-%012" PRIx64,
             (unsigned)(high >> 32), (unsigned)(high >> 16 & 0xffff), (unsigned)(high & 0xfff),
             (unsigned)(0x8000 | low >> 50), low & 0xffffffffffff);
    return label;
}

uint64_t random_entropy(void)
{
    uint64_t bits;
    if (RAND_bytes((unsigned char *)&bits, sizeof bits) != 1) {
        fputs("kubetape: the system gives no random numbers\n", stderr);
        abort();
    }
    return bits;
}

struct short_string random_token(void)
{
    struct short_string label;
    snprintf(label.text, sizeof label.text, "%016" PRIx64 "%016" PRIx64, random_entropy(),
             random_entropy());
    return label;
}
