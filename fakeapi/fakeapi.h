/* The fake apiserver. It does no I/O: it is given requests and a clock, and fills in responses. */
#pragma once

#include "fakeapi/request/route.h"
#include "fakeapi/verbs/call.h"

struct fakeapi_options {
    int minor;       /* the one release to be, or ANY_RELEASE */
    int usual_minor; /* failing that, the one to be like; or ANY_RELEASE for the newest */
    size_t history;  /* how many revisions are kept */
    uint64_t seed;
};

/* `clock` is borrowed. Before freeing, close the streams that were given to `fakeapi_serve`. */
struct fakeapi *fakeapi_new(struct clock *clock, struct fakeapi_options options);
void fakeapi_free(struct fakeapi *api);

/* Whether the message carries either token. */
bool fakeapi_accepts(const struct fakeapi *api, const struct http_message *message);

/* Answers a client's request, now or later. `context` is a `struct fakeapi`. */
void fakeapi_serve(void *context, struct http_stream *stream);

/* Takes a request that has been understood, and perhaps answered, through the faults and out. The
 * server frees it, perhaps before this returns. */
void fakeapi_admit(struct request *request);

/* Takes up a request that has waited: for a fault, or for its upstream's answer. */
void fakeapi_resume(struct request *request);
