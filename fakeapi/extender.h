/* A scheduler extender that accepts every node. Its calls pass through the fault engine as requests
 * to "extender/filter" and "extender/prioritize", with the pod's namespace and name. */
#pragma once

#include "fakeapi/fakeapi.h"

/* Schedulers send an extender no credentials, so the path is the secret: "/SUBJECT-TOKEN/VERB".
 * `context` is the fakeapi. */
void extender_serve(void *context, struct http_stream *stream);
