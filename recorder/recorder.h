/* Records a cluster onto a new tape. It sends nothing but GET. */
#pragma once

#include "common/outcome.h"
#include "common/times.h"

struct record_options {
    const char *output;
    const char *kubeconfig, *context; /* each may be NULL, as may the next two */
    const char *resources;            /* comma-separated */
    const char *namespace;
    nanoseconds duration; /* 0 means until it is interrupted */
};

/* Reports its progress on standard error. Unless it passes, `error` says why. */
enum outcome recorder_run(const struct record_options *options, struct error *error);
