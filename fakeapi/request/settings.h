/* How kube-apiserver's flags can change what a server admits. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All zeros is how the fake usually behaves. */
struct admission_settings {
    /* Comma-separated and borrowed. NULL stands for those that need a controller manager. */
    const char *disabled_plugins;
    bool forbids_privileged;
    /* The IPv4 addresses of Services; with no size, 10.0.0.0/16. */
    struct network {
        uint32_t first, size;
    } service_network;
};
