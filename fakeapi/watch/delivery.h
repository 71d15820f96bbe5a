/* Where a watch lets faults have their say. It knows no fault itself. */
#pragma once

#include "fakeapi/request/request.h"

struct fault;

/* What faults do to one event on one watch. */
struct delivery {
    nanoseconds due;
    const struct fault *delayed_by; /* the last that moved `due` */
    VECTOR(struct fault *) held_by;
    int copies;
    size_t shuffle_window;

    /* Set once a fault has touched it: the event, for people, and its place in time. */
    char *target;
    nanoseconds happened;
    int64_t revision;
};

void delivery_free(struct delivery *delivery);

/* What becomes of a watch whose response has just begun. */
enum watch_opening { WATCH_OPENS, WATCH_IS_CUT, WATCH_EXPIRES };

/* `request` is the one that opened the watch. */
struct delivery_hooks {
    enum watch_opening (*open)(const struct request *request);
    /* Once for each event, which `number` counts. The caller frees the result. */
    struct delivery (*plan)(const struct request *request, const struct change *change,
                            uint64_t number);
    /* Whether an event that is due may leave now. */
    bool (*release)(struct delivery *delivery);
};
