/* What a skipper tells the run, and asks of it. */
#pragma once

#include <stdbool.h>

/* What following the clock has done to a run. */
enum harm {
    HARM_NONE,
    HARM_SKEWED, /* it has met something on real time, and the clocks differ by much */
    HARM_BROKEN, /* a program cannot start */
};

struct skipper_events {
    /* Whether the time may be skipped for now. */
    bool (*may_skip)(void *context);
    /* It has a hindrance, for the first time. */
    void (*on_hindered)(void *context);
    /* `skipper_hindrance` says why. */
    void (*on_harm)(void *context, enum harm harm);
};
