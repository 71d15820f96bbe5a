/* When one of the subject's programs was behind another.
 *
 * A subject may be several programs that share its token: a scheduler and its binder, or whatever a
 * script starts. The view has what any of them was shown, and nothing tells which of them decides.
 * So the subject is held to know an event only once each program that watches for it has been sent
 * it. A program is known by its User-Agent, up to the first slash or space. */
#pragma once

#include "fakeapi/fakeapi.h"

struct lag_span {
    nanoseconds from, until; /* the last may go on, until NEVER */
};

struct lag {
    struct fakeapi *api;
    const char *collections; /* comma-separated; NULL for all */
    /* Until then a program that has lost a watch may be backing off; later it has given it up. */
    nanoseconds returns_by;

    struct map programs;     /* by name, to a set of the collections that it has watched */
    struct map uneven;       /* a set of the collections in which one may be behind */
    nanoseconds first_shown; /* of the events since the last look; or NEVER */
    VECTOR(struct lag_span) spans;
    nanoseconds longest_delay; /* of an event that was on its way to one that was behind */
    bool is_for_good;          /* one may have lost an event */
    struct timer look;
};

/* Set the first two members first; they are borrowed. It must not move until it is stopped. */
void lag_start(struct lag *lag);
void lag_stop(struct lag *lag);

/* The subject has restarted. */
void lag_forget(struct lag *lag);

/* The latest moment, up to `time`, at which no program was behind. */
nanoseconds lag_level_by(const struct lag *lag, nanoseconds time);
