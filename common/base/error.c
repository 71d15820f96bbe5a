#include "common/base/error.h"

#include "common/base/buffer.h"

#include <ctype.h>
#include <stdio.h>

void error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void error_prefix(struct error *error, const char *format, ...)
{
    AUTO_BUFFER whole = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&whole, format, arguments);
    va_end(arguments);
    buffer_printf(&whole, ": %s", error->message);
    error_set(error, "%s", whole.data);
}

/* Insertions, deletions, changes and swaps of neighbours, whatever the case. */
static size_t edit_distance(struct text a, struct text b)
{
    enum { LONGEST = 64 };
    if (a.size >= LONGEST || b.size >= LONGEST)
        return SIZE_MAX;
    size_t cost[LONGEST][LONGEST];
    for (size_t i = 0; i <= a.size; i++) {
        for (size_t j = 0; j <= b.size; j++) {
            size_t best = i + j;
            if (i && j) {
                bool same =
                    tolower((unsigned char)a.data[i - 1]) == tolower((unsigned char)b.data[j - 1]);
                best = MIN(cost[i - 1][j - 1] + !same, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a.size][b.size];
}

void error_unknown(struct error *error, const char *what, struct text word, const char *known)
{
    enum { LISTED_AT_MOST = 400 };
    AUTO_BUFFER all = {0};
    struct text nearest = NO_TEXT;
    size_t least = word.size / 3 + 2;
    TEXT_EACH (candidate, text_of(known), ',') {
        size_t distance = edit_distance(word, candidate);
        if (distance < least && distance < MAX(word.size, candidate.size)) {
            least = distance;
            nearest = candidate;
        }
        buffer_separate(&all, ", ");
        buffer_append(&all, candidate);
    }
    if (nearest.data)
        error_set(error, "unknown %s \"%.*s\"; did you mean \"%.*s\"?", what, TEXT_ARG(word),
                  TEXT_ARG(nearest));
    else if (all.size && all.size <= LISTED_AT_MOST)
        error_set(error, "unknown %s \"%.*s\"; choose from %s", what, TEXT_ARG(word), all.data);
    else
        error_set(error, "unknown %s \"%.*s\"", what, TEXT_ARG(word));
}
