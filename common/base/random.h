/* Seeded choices, which repeat, and secrets, which must not. */
#pragma once

#include "common/base/times.h"

/* Functions of their arguments alone, so that one choice does not shift the ones after it. */
uint64_t random_mix(uint64_t seed, uint64_t value);
uint64_t random_mix_text(uint64_t seed, struct text text);

/* Advances `state` and returns the next of its sequence. */
uint64_t random_next(uint64_t *state);

/* Maps random bits into [0, 1). */
double random_fraction(uint64_t bits);

/* A version 4 UUID from the sequence. */
struct short_string random_uuid(uint64_t *state);

/* From the system's generator. */
uint64_t random_entropy(void);
struct short_string random_token(void);
