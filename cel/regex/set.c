#include "cel/regex/set.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

struct regex_set {
    pcre2_code *code;
    enum __attribute__((packed)) { UNASKED, OUTSIDE, INSIDE } ascii[128];
};

struct regex_set *regex_set_new(const char *class, bool ignores_case)
{
    int problem;
    PCRE2_SIZE offset;
    uint32_t options = PCRE2_UTF | PCRE2_ANCHORED | (ignores_case ? PCRE2_CASELESS : 0);
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR) class, PCRE2_ZERO_TERMINATED, options, &problem, &offset, NULL);
    if (!code)
        return NULL;
    struct regex_set *set = NEW(struct regex_set);
    set->code = code;
    return set;
}

void regex_set_free(struct regex_set *set)
{
    pcre2_code_free(set->code);
    free(set);
}

static bool ask(const struct regex_set *set, struct text character)
{
    static pcre2_match_data *scratch;
    if (!scratch)
        scratch = memory_check(pcre2_match_data_create(1, NULL));
    return pcre2_match(set->code, (PCRE2_SPTR)character.data, character.size, 0, 0, scratch,
                       NULL) >= 0;
}

bool regex_set_has(struct regex_set *set, struct text character)
{
    unsigned char first = (unsigned char)character.data[0];
    if (first >= COUNT(set->ascii))
        return ask(set, character);
    if (set->ascii[first] == UNASKED)
        set->ascii[first] = ask(set, character) ? INSIDE : OUTSIDE;
    return set->ascii[first] == INSIDE;
}
