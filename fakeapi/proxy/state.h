/* What a proxy holds, which its parts share. */
#pragma once

#include "fakeapi/proxy/mirrored.h"
#include "fakeapi/proxy/options.h"
#include "fakeapi/request/upstream.h"

struct proxy {
    struct upstream upstream; /* first, so that each leads to the other */
    struct fakeapi *api;
    struct loop *loop;
    struct proxy_options options;
    struct kubeconfig config, http1_config; /* the second borrows from the first */
    struct api_client *client;              /* for requests of our own */
    struct cluster_link *link, *http1_link;
    struct mirror *mirror;
    struct discovery *discovery;
    LIST_HEAD(, relay) waiting; /* for the mirror */
    uint64_t unjudged;
    bool is_unreachable;
};
