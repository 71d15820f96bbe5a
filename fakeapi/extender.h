/* A scheduler extender that accepts every node. Its calls pass through the fault engine as requests
 * to "extender/filter" and "extender/prioritize", with the pod's namespace and name. */
#pragma once

#include "fakeapi/fakeapi.h"

/* Schedulers send an extender no credentials, so the path is the secret: "/SUBJECT-TOKEN/VERB". */
void extender_serve(void *api, struct http_stream *stream);
