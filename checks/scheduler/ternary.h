/* Yes, no or unknown. Unknown means that correct schedulers, or the views that the subject may have
 * held, disagree. */
#pragma once

#include <stdbool.h>

enum fit { FIT_NO, FIT_UNKNOWN, FIT_YES };

static inline enum fit fit_if(bool condition)
{
    return condition ? FIT_YES : FIT_NO;
}

static inline enum fit fit_both(enum fit a, enum fit b)
{
    return a < b ? a : b;
}

static inline enum fit fit_either(enum fit a, enum fit b)
{
    return a > b ? a : b;
}

/* The answers of several readings or views. All zeros is none yet. */
struct opinions {
    bool has[FIT_YES + 1];
};

static inline void opinions_add(struct opinions *opinions, enum fit fit)
{
    opinions->has[fit] = true;
}

/* What they all say. */
static inline enum fit opinions_sum(struct opinions opinions)
{
    if (opinions.has[FIT_UNKNOWN] || opinions.has[FIT_NO] == opinions.has[FIT_YES])
        return FIT_UNKNOWN;
    return fit_if(opinions.has[FIT_YES]);
}

static inline enum fit fit_agree(enum fit a, enum fit b)
{
    return a == b ? a : FIT_UNKNOWN;
}
