/* Takes a client's request through its phases, from the faults to its answer. */
#pragma once

#include "fakeapi/request/request.h"

/* Takes a request that has been understood, and perhaps answered, through the faults and out. The
 * server frees it, perhaps before this returns. */
void fakeapi_admit(struct request *request);

/* Takes up a request that has waited: for a fault, for webhooks, or for its upstream's answer. */
void fakeapi_resume(struct request *request);
