/* What a proxy is asked to be. */
#pragma once

#include <stdbool.h>

struct proxy_options {
    const char *kubeconfig, *context; /* each may be NULL */
    bool is_read_only, may_poke;
    /* The collections to mirror: these, comma-separated, from the start; and any that is used. */
    const char *mirrored;
    bool mirrors_all;
    bool is_for_collector; /* checks will resolve owner references */
};
