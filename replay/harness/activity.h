/* Tells from a subject's requests when it is ready, and when it has settled. */
#pragma once

#include "fakeapi/fakeapi.h"

/* What a subject must be watching, for it to count as watching. */
struct needed_watches {
    const char *collections; /* comma-separated; NULL for whichever it has begun to watch */
    const char *shortfall;   /* with those: ends a sentence that starts "the subject" */
};

struct activity {
    struct fakeapi *api;
    struct needed_watches needed;
    bool is_judged;
    uint64_t requests;
    int unanswered;
    nanoseconds first_watch; /* since it last started; negative before that */
    nanoseconds last_read;   /* a list or the start of a watch */
    nanoseconds last_stir;   /* it wrote, or was shown something, other than leases and events */
    struct map watched;      /* the names of the collections that it has ever watched */
    struct map watched_anew; /* those that it has watched since it last started */
    struct map first_reads;  /* when it first read each thing, until it watches or polls */
    bool is_polling;
    struct map listed; /* the plurals that it has asked for, if it is judged */
};

/* It observes `api`, and must not move until it is stopped. Zeros can be stopped too. */
void activity_start(struct activity *activity, struct fakeapi *api, struct needed_watches needed,
                    bool is_judged);
void activity_stop(struct activity *activity);
void activity_restarted(struct activity *activity);

/* Whether it has ever watched what its role needs. */
bool activity_has_watched(const struct activity *activity);

/* Whether it is watching that now, and has paused in opening more watches. */
bool activity_is_ready(const struct activity *activity);

/* Whether it has been shown everything, and has since been quiet for `quiet`. */
bool activity_has_settled(const struct activity *activity, nanoseconds quiet);

/* What it has not done, as the end of a sentence that starts "the subject". */
const char *activity_shortfall(const struct activity *activity);
