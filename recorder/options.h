/* What the user asks of a recording. */
#pragma once

#include "common/base/times.h"
#include "tape/filter.h"
#include "tape/redact.h"

#define RECORD_DEFAULT_RATE 25

struct record_options {
    const char *output;
    const char *kubeconfig, *context; /* each may be NULL */
    struct object_filter filter;
    struct redaction_options redaction;
    nanoseconds duration; /* 0 means until it is interrupted */
    bool appends;
    nanoseconds keep;    /* 0 means all */
    int64_t most_bytes;  /* 0 means no limit */
    double rate;         /* requests a second; 0 means the default */
    const char *metrics; /* the address to serve them on, or NULL */
};
