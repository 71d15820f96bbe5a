/* Whether text is JSON. */
#include "common/base/encoding.h"
#include "common/json/blocks.h"
#include "common/json/scan.h"

#include <ctype.h>

struct checker {
    const char *at, *end;
    const char *problem;
};

static bool refuse(struct checker *checker, const char *problem)
{
    checker->problem = checker->at < checker->end ? problem : "unexpected end of JSON input";
    return false;
}

static bool accept_byte(struct checker *checker, char byte)
{
    bool found = checker->at < checker->end && *checker->at == byte;
    checker->at += found;
    return found;
}

static inline bool accept_token(struct checker *checker, char byte)
{
    checker->at = skip_space(checker->at, checker->end);
    return accept_byte(checker, byte);
}

static bool check_digits(struct checker *checker)
{
    const char *start = checker->at;
    while (checker->at < checker->end && isdigit((unsigned char)*checker->at))
        checker->at++;
    return checker->at > start || refuse(checker, "invalid character looking for a value");
}

static bool check_number(struct checker *checker)
{
    accept_byte(checker, '-');
    if (!accept_byte(checker, '0') && !check_digits(checker))
        return false;
    if (accept_byte(checker, '.') && !check_digits(checker))
        return false;
    if (!accept_byte(checker, 'e') && !accept_byte(checker, 'E'))
        return true;
    if (!accept_byte(checker, '+'))
        accept_byte(checker, '-');
    return check_digits(checker);
}

static bool check_scalar(struct checker *checker)
{
    struct text rest = {checker->at, (size_t)(checker->end - checker->at)};
    if (!text_skip(&rest, "true") && !text_skip(&rest, "false") && !text_skip(&rest, "null"))
        return check_number(checker);
    checker->at = rest.data;
    return true;
}

static bool check_escape(struct checker *checker)
{
    if (accept_byte(checker, 'u')) {
        for (int i = 0; i < 4; i++, checker->at++)
            if (checker->at == checker->end || hex_digit(*checker->at) < 0)
                return refuse(checker, "invalid \\u escape in a string");
        return true;
    }
    if (checker->at == checker->end || !*checker->at || !strchr("\"\\/bfnrt", *checker->at))
        return refuse(checker, "invalid escape in a string");
    checker->at++;
    return true;
}

static bool check_string(struct checker *checker)
{
    do {
        checker->at = find_special(checker->at, checker->end);
        if (accept_byte(checker, '"'))
            return true;
        if (!accept_byte(checker, '\\'))
            return refuse(checker, "control character in a string");
    } while (check_escape(checker));
    return false;
}

static bool check_value(struct checker *checker, int depth);

static bool check_container(struct checker *checker, char closer, int depth)
{
    if (depth > JSON_DEEPEST)
        return refuse(checker, "nested more than 256 levels deep");
    if (accept_token(checker, closer))
        return true;
    do {
        if (closer == '}') {
            if (!accept_token(checker, '"'))
                return refuse(checker, "invalid character looking for an object key");
            if (!check_string(checker))
                return false;
            if (!accept_token(checker, ':'))
                return refuse(checker, "invalid character after an object key");
        }
        if (!check_value(checker, depth))
            return false;
    } while (accept_token(checker, ','));
    return accept_token(checker, closer) || refuse(checker, "invalid character after a value");
}

static bool check_value(struct checker *checker, int depth)
{
    if (accept_token(checker, '"'))
        return check_string(checker);
    if (accept_byte(checker, '{'))
        return check_container(checker, '}', depth + 1);
    if (accept_byte(checker, '['))
        return check_container(checker, ']', depth + 1);
    return check_scalar(checker);
}

bool json_take(struct text *rest, struct text *value, struct error *error)
{
    const char *data = rest->data ? rest->data : "", *end = data + rest->size;
    const char *start = skip_space(data, end);
    struct checker checker = {start, end, NULL};
    bool ok = check_value(&checker, 0);
    *value = (struct text){start, (size_t)(checker.at - start)};
    const char *after = ok ? skip_space(checker.at, end) : checker.at;
    *rest = (struct text){after, (size_t)(end - after)};
    if (!ok)
        return fail(error, "%s", checker.problem);
    return true;
}

#ifdef JSON_BLOCKS
/* What the check of one block must know of those before it. The masks are the last one's. */
struct progress {
    uint64_t openers, separators, scalars, before_keys, key_ends;
    bool is_in_key;
    uint64_t stack; /* above a leading 1, a bit for each open container: 1 for an object */
};

static bool are_sound_escapes(const char *block, uint64_t escaped, const char *end)
{
    for (; escaped; escaped &= escaped - 1)
        if (!check_escape(&(struct checker){block + __builtin_ctzll(escaped), end, NULL}))
            return false;
    return true;
}

static bool are_sound_scalars(const char *block, uint64_t starts, const char *end)
{
    for (; starts; starts &= starts - 1) {
        struct checker checker = {block + __builtin_ctzll(starts), end, NULL};
        if (!check_scalar(&checker) || checker.at == end ||
            (*checker.at != ',' && *checker.at != '}' && *checker.at != ']'))
            return false;
    }
    return true;
}

/* Pairs off the brackets, and finds where the innermost container is an object. */
JSON_BLOCKS static inline bool follow_brackets(struct progress *progress, const char *block,
                                               uint64_t brackets, const char *end,
                                               uint64_t *in_object)
{
    uint64_t stack = progress->stack, switches = 0;
    for (; brackets; brackets &= brackets - 1) {
        const char *at = block + __builtin_ctzll(brackets);
        uint64_t is_curly = *at >= '{', before = stack;
        bool opens = *at == '{' || *at == '[';
        stack = opens ? stack << 1 | is_curly : stack >> 1;
        if (opens ? before >> (BLOCK - 1)
                  : (before & 1) != is_curly || (stack == 1 && at + 1 < end))
            return false;
        switches |= brackets & -brackets & -((before ^ stack) & 1);
    }
    *in_object = mask_switched(switches, progress->stack & 1);
    progress->stack = stack;
    return true;
}

JSON_BLOCKS static inline bool is_sound_block(struct progress *progress, const struct block *block,
                                              const char *at, const char *end)
{
    const struct progress last = *progress;
    uint64_t outside = block->present & ~(block->inside | block->quotes);
    uint64_t curls = block_find(block, '{') & outside, uncurls = block_find(block, '}') & outside;
    uint64_t openers = curls | (block_find(block, '[') & outside);
    uint64_t closers = uncurls | (block_find(block, ']') & outside);
    uint64_t colons = block_find(block, ':') & outside, commas = block_find(block, ',') & outside;
    uint64_t scalars = outside & ~(openers | closers | colons | commas), in_object;
    uint64_t scalar_starts = scalars & ~mask_after(scalars, last.scalars);
    uint64_t string_starts = block->quotes & block->inside;
    uint64_t brackets = (openers | closers) & ~mask_empty_pairs(curls, uncurls);
    if (!follow_brackets(progress, at, brackets, end, &in_object))
        return false;

    /* A value or a key starts after each separator or opener, and nowhere else. */
    uint64_t starts = mask_after(colons | commas, last.separators) |
                      (mask_after(openers, last.openers) & ~closers);
    /* Adding a bit at the start of a key carries to its end, which a colon must follow. */
    progress->before_keys = curls | (commas & in_object);
    uint64_t key_starts = mask_after(progress->before_keys, last.before_keys) & ~closers, sum;
    progress->is_in_key = __builtin_add_overflow(block->inside, key_starts | last.is_in_key, &sum);
    progress->key_ends = sum & ~block->inside;
    progress->openers = openers;
    progress->separators = colons | commas;
    progress->scalars = scalars;
    uint64_t controls = block_find_below(block, ' ') & ~block_mask(block->low, block->high);
    return !controls && starts == (string_starts | openers | scalar_starts) &&
           !(key_starts & ~string_starts) &&
           colons == mask_after(progress->key_ends, last.key_ends) &&
           are_sound_escapes(at, block->escaped & block->present & ~block_find(block, '"'), end) &&
           are_sound_scalars(at, scalar_starts, end);
}

/* True only of a valid object. It leaves one with spaces or deep nesting to the plain check. */
JSON_BLOCKS static bool is_sound_object(struct text text)
{
    if (!text_starts(text, "{\""))
        return false;
    struct block block = {0};
    struct progress progress = {.separators = UINT64_MAX, .stack = 1};
    for (size_t done = 0; done < text.size; done += BLOCK) {
        block_read(&block, text.data + done, text.data + text.size);
        if (!is_sound_block(&progress, &block, text.data + done, text.data + text.size))
            return false;
    }
    return progress.stack == 1;
}
#endif

bool json_validate(struct text *text, struct error *error)
{
#ifdef JSON_BLOCKS
    if (has_blocks() && is_sound_object(*text))
        return true;
#endif
    struct text rest = *text;
    if (!json_take(&rest, text, error))
        return false;
    if (rest.size)
        return fail(error, "invalid character after the top-level value");
    return true;
}
