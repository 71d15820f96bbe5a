/* How long a program that is stopping waits for the events that are still on their way to it. */
#pragma once

#include "common/kube/client.h"

/* Times are on the client's clock. */
struct drain {
    nanoseconds began, last_input;
    uint64_t bytes; /* that the client had received by then */
    bool has_explained;
};

struct drain drain_begin(struct api_client *client);

/* False once it has waited long enough. Call it often. It explains a long wait on standard error.
 */
bool drain_goes_on(struct drain *drain, struct api_client *client);
