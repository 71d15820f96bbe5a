/* Regular expressions with the syntax and the meaning of RE2, which Go has. A search takes time in
 * proportion to the text times the pattern, whatever they are. */
#pragma once

#include "common/base/error.h"

struct regex;

/* NULL if it is not valid, with the message that Go gives. The caller frees it. */
struct regex *regex_compile(struct text pattern, struct error *error);
void regex_free(struct regex *regex);

/* Finds the leftmost match that starts at or after the offset `from`. `match` may be NULL. The work
 * is taken from `*allowance`, about 1 for a nanosecond. If that falls to 0, the search is given up.
 */
bool regex_search(struct regex *regex, struct text text, size_t from, struct text *match,
                  uint64_t *allowance);
