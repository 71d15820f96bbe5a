/* `serve`, `replay` and `proxy`: one run of a harness, from its start to its exit code. */
#pragma once

#include "checks/judge.h"
#include "fakeapi/proxy/proxy.h"
#include "replay/harness/harness.h"
#include "replay/player/player.h"

struct run_options {
    struct harness_options harness;
    struct judge_options judge;
    string_list loads;
    int64_t nodes;
    const char *tape; /* NULL to serve without one */
    struct player_options player;
    bool is_proxy;
    struct proxy_options proxy;
    bool only_orphans;
    nanoseconds settle;   /* how long the subject must be quiet */
    nanoseconds patience; /* how long it may take to get ready, and to settle with no progress */
    bool prints_json, logs_requests;
    const char *subject_agent; /* part of the subject's User-Agent, or NULL */
};

/* Prints the verdict on standard output, and progress on standard error. Returns the exit code;
 * `error` is set if there is more to say about it. `options` are borrowed, and good for one run: it
 * points some of them at things that it then frees. */
int run_server(struct run_options *options, struct error *error);
