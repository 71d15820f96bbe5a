#include "fakeapi/schema/tables.h"

static void read_range(struct text range, int64_t *first, int64_t *last)
{
    *first = 0;
    text_to_integer(text_cut(&range, '-'), first);
    *last = range.data ? INT32_MAX : *first;
    text_to_integer(range, last);
}

bool releases_include(struct text releases, int minor)
{
    int64_t first, last;
    TEXT_EACH (range, releases, ',') {
        read_range(range, &first, &last);
        if (first <= minor && minor <= last)
            return true;
    }
    return false;
}

int releases_newest(struct text releases)
{
    int64_t first, last = 0;
    TEXT_EACH (range, releases, ',')
        read_range(range, &first, &last);
    return (int)last;
}

int table_take_nearest(struct text *table, int minor)
{
    text_cut(table, '\n');
    struct text line = text_cut(table, '\n');
    int nearest = ANY_RELEASE;
    TEXT_EACH (release, text_cut(&line, ' '), ',')
        if (nearest < minor)
            nearest = releases_newest(release);
    return nearest;
}

int release_of(struct text version)
{
    enum { HIGHEST = 999 };
    int64_t minor;
    bool ok = text_skip(&version, "v1.") && text_to_integer(text_cut(&version, '.'), &minor);
    return ok && minor > 0 && minor <= HIGHEST ? (int)minor : ANY_RELEASE;
}

struct text table_option(struct text words, const char *key)
{
    TEXT_EACH (word, words, ' ')
        if (text_is(text_cut(&word, '='), key))
            return word.data ? word : TEXT("");
    return NO_TEXT;
}
