/* A set of characters. PCRE2 decides what is in it, since it has Unicode's scripts and cases. */
#pragma once

#include "common/base/text.h"

struct regex_set;

/* From a class in PCRE2's syntax, with its brackets. NULL if it is not valid. */
struct regex_set *regex_set_new(const char *class, bool ignores_case);
void regex_set_free(struct regex_set *set);

/* `character` is one, in valid UTF-8. */
bool regex_set_has(struct regex_set *set, struct text character);
