/* Credentials that are known by their shape, whatever stands around them. */
#include "tape/redaction/rules.h"

enum { SHORTEST_TOKEN = 20 };

struct text find_private_key(UNUSED struct scan *scan, struct text word, struct text rest)
{
    if (text_is(word, "Private-Lines") && text_skip(&rest, ": ")) /* PuTTY's */
        return text_trim(until(rest, "Private-MAC"));
    if (!text_ends(word, "-BEGIN") && !text_is(word, "BEGIN"))
        return NO_TEXT;
    struct text label = until_any(head(rest, WINDOW), "-\n");
    if (!text_contains(label, "PRIVATE KEY"))
        return NO_TEXT;
    struct text end = after(rest, until(rest, "--END "));
    struct text closing = after(end, until_any(text_from(end, 2), "-\n"));
    return between(word.data, skip_any(closing, "-").data);
}

struct text find_issued_token(UNUSED struct scan *scan, struct text word, struct text rest)
{
    static const char *const prefixes[] = {
        "ghp_",     "gho_",     "ghu_",
        "ghs_",     "ghr_",     "github_pat_",
        "glpat-",   "glsa_",    "xoxb-",
        "xoxp-",    "xoxa-",    "xapp-",
        "sk_live_", "rk_live_", "sk-proj-",
        "sk-ant-",  "AIza",     "ya29.",
        "hvs.",     "SG.",      "npm_",
        "pypi-",    "hf_",      "dckr_pat",
        "AKIA",     "dop_v1_",  "AGE-SECRET-KEY-",
    };
    /* A hashed password, as in htpasswd. */
    if (text_starts(rest, "$") && byte_before(scan, word) == '$' &&
        text_in_list(word, "2a,2b,2y,apr1,argon2i,argon2id"))
        return between(word.data - 1, after(rest, bare_value(rest, SPACES)).data);
    word = trim_end(word, ".");
    if (word.size < SHORTEST_TOKEN)
        return NO_TEXT;
    if (text_starts(word, "eyJ") && text_contains(word, ".")) /* a JSON web token */
        return word;
    ARRAY_EACH (prefix, prefixes)
        if (word.data[0] == **prefix && text_starts(word, *prefix) && looks_random(word))
            return word;
    return NO_TEXT;
}
