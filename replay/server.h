/* `serve`, `replay` and `proxy`: one run of the engine, from its options to its exit code. */
#pragma once

#include "fakeapi/proxy/proxy.h"
#include "replay/playback.h"

struct server_options {
    struct run_options run;
    struct playback_options playback;
    int64_t nodes;
    bool is_proxy;
    struct proxy_options proxy;
    bool prints_json, logs_requests;
};

/* Prints the verdict on standard output, and progress on standard error. Returns the exit code;
 * `error` is set if there is more to say about it. */
int server_run(const struct server_options *options, struct error *error);
