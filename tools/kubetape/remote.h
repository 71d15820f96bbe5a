/* One request to the control API of a running server, found from its kubeconfig. */
#pragma once

#include "tools/kubetape/settings.h"

struct remote_call {
    const char *method;
    const char *path; /* after the API's prefix */
    struct text body;
};

/* Appends the answer to `out`, and returns the exit code. Unless that is 0, `error` says why. */
int remote_call(const struct settings *settings, struct remote_call call, struct buffer *out,
                struct error *error);
