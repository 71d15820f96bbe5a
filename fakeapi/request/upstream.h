/* What stands in for the store's verbs when a real apiserver is behind the server. Authentication,
 * faults, watch delivery and observers are the same with it as without. */
#pragma once

#include "fakeapi/request/request.h"

struct fault;

struct upstream {
    /* Understands a client's request as far as it can, then calls `fakeapi_admit`. */
    void (*receive)(struct request *request);
    /* Executes it. Once it has an answer, it calls `fakeapi_resume`. */
    void (*forward)(struct request *request);
    /* Takes the request and sends its answer; or returns false, as the answer is an ordinary one.
     */
    bool (*respond)(struct request *request);

    /* Starts to find out what the fault needs to know. Returns true once that is done. */
    bool (*prepare)(struct upstream *upstream, const struct fault *fault);
    /* Applies a merge patch to a real node's status. NULL unless the user has allowed that. */
    void (*poke)(struct upstream *upstream, const char *node, struct text patch);

    bool is_out_of_sight; /* the store may be far behind the cluster */
    uint64_t failures;    /* requests that the real server did not answer */
};
