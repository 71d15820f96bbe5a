/* What the files of this folder share for going through JSON quickly. */
#pragma once

#include "common/base/text.h"

#include <endian.h>

static inline const char *skip_space(const char *at, const char *end)
{
    while (at < end && *at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r'))
        at++;
    return at;
}

/* The first quote, backslash or control character. Most strings are too short to repay a call, so
 * this looks at eight bytes at a time: a byte from which too much is taken gains its top bit. */
static inline const char *find_special(const char *at, const char *end)
{
    const uint64_t ones = UINT64_MAX / 0xff;
    for (uint64_t word; end - at >= (ptrdiff_t)sizeof word; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        word = le64toh(word);
        uint64_t taken =
            ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones) | (word - ones * ' ');
        uint64_t found = taken & ~word & ones * 0x80;
        if (found)
            return at + __builtin_ctzll(found) / 8;
    }
    while (at < end && *at != '"' && *at != '\\' && (unsigned char)*at >= ' ')
        at++;
    return at;
}

/* With AVX2, text is taken in blocks of 64 bytes. A mask has a bit for each, the first lowest.
 * Whatever uses blocks is only a short cut, beside plain code that every machine can run. */
#ifdef __x86_64__
#include <immintrin.h>

#define JSON_BLOCKS __attribute__((target("avx2,bmi,pclmul,popcnt")))
enum { BLOCK = 64 };

static inline bool has_blocks(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("pclmul");
}

/* All zeros comes before the first. */
struct block {
    __m256i low, high;
    uint64_t present; /* the bytes before the end of the text */
    uint64_t escaped; /* by the backslash before them */
    uint64_t quotes;  /* that are not escaped */
    uint64_t inside;  /* a string, with its opening quote and without its closing one */
    bool escapes_next;
};

JSON_BLOCKS static inline uint64_t block_mask(__m256i low, __m256i high)
{
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

JSON_BLOCKS static inline uint64_t block_find(const struct block *block, char byte)
{
    __m256i wanted = _mm256_set1_epi8(byte);
    return block_mask(_mm256_cmpeq_epi8(block->low, wanted),
                      _mm256_cmpeq_epi8(block->high, wanted));
}

/* A curly bracket or its square one, which differ in one bit. */
JSON_BLOCKS static inline uint64_t block_find_either_bracket(const struct block *block, char curly)
{
    __m256i wanted = _mm256_set1_epi8(curly), bit = _mm256_set1_epi8('{' ^ '[');
    return block_mask(_mm256_cmpeq_epi8(_mm256_or_si256(block->low, bit), wanted),
                      _mm256_cmpeq_epi8(_mm256_or_si256(block->high, bit), wanted));
}

/* Bytes past ASCII count as below any other. */
JSON_BLOCKS static inline uint64_t block_find_below(const struct block *block, char byte)
{
    __m256i bound = _mm256_set1_epi8(byte);
    return block->present &
           block_mask(_mm256_cmpgt_epi8(bound, block->low), _mm256_cmpgt_epi8(bound, block->high));
}

/* Each bit of `switches` turns the mask on, or off again, from its own place onwards. */
JSON_BLOCKS static inline uint64_t mask_switched(uint64_t switches, bool starts_on)
{
    __m128i product =
        _mm_clmulepi64_si128(_mm_cvtsi64_si128((long long)switches), _mm_set1_epi8(-1), 0);
    return (uint64_t)_mm_cvtsi128_si64(product) ^ -(uint64_t)starts_on;
}

/* The places that follow those of a mask, given the same mask of the block before. */
static inline uint64_t mask_after(uint64_t mask, uint64_t earlier)
{
    return mask << 1 | earlier >> (BLOCK - 1);
}

/* Moves on to the block that starts at `at`. */
JSON_BLOCKS static inline void block_read(struct block *block, const char *at, const char *end)
{
    char padded[BLOCK];
    block->present = UINT64_MAX;
    if (end - at < BLOCK) {
        block->present = ((uint64_t)1 << (end - at)) - 1;
        at = memcpy(memset(padded, 0, BLOCK), at, (size_t)(end - at));
    }
    block->low = _mm256_loadu_si256((const __m256i *)at);
    block->high = _mm256_loadu_si256((const __m256i *)at + 1);

    /* Backslashes seldom stand side by side. Where they do, every second one is itself escaped. */
    uint64_t escapers = block_find(block, '\\') & ~(uint64_t)block->escapes_next;
    for (uint64_t doubled; (doubled = escapers & escapers << 1);)
        escapers ^= doubled & -doubled;
    block->escaped = escapers << 1 | block->escapes_next;
    block->escapes_next = escapers >> (BLOCK - 1);
    block->quotes = block_find(block, '"') & ~block->escaped;
    block->inside = mask_switched(block->quotes, block->inside >> (BLOCK - 1));
}

/* Of a block's brackets, `{}` matters to nothing around it, and managedFields are full of them. */
static inline uint64_t mask_empty_pairs(uint64_t openers, uint64_t closers)
{
    uint64_t firsts = openers & closers >> 1;
    return firsts | firsts << 1;
}
#endif
