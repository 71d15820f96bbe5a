/* The fake apiserver. It does no I/O: it is given requests and a clock, and fills in responses. */
#pragma once

#include "fakeapi/request/metadata.h"
#include "fakeapi/request/observer.h"
#include "fakeapi/request/route.h"
#include "fakeapi/request/settings.h"
#include "fakeapi/verbs/call.h"

struct fakeapi_options {
    int minor;       /* the one release to be, or ANY_RELEASE */
    int usual_minor; /* failing that, the one to be like; or ANY_RELEASE for the usual one */
    size_t history;  /* how many revisions are kept */
    uint64_t seed;
    struct admission_settings admission;
};

/* `clock` is borrowed. Before freeing, close the streams that were given to `fakeapi_serve`. */
struct fakeapi *fakeapi_new(struct clock *clock, struct fakeapi_options options);
void fakeapi_free(struct fakeapi *api);

/* Whether a client's request comes from a program of the run, or from one of system:masters. */
bool fakeapi_may_steer(struct request *request);

/* Answers a client's request, now or later. `context` is a `struct fakeapi`. */
void fakeapi_serve(void *context, struct http_stream *stream);

/* Its parts, which last as long as it does. */
struct clock *fakeapi_clock(const struct fakeapi *api);
struct catalog *fakeapi_catalog(struct fakeapi *api);
struct store *fakeapi_store(struct fakeapi *api);
struct faults *fakeapi_faults(const struct fakeapi *api);

/* That of its options. */
uint64_t fakeapi_seed(const struct fakeapi *api);

struct fakeapi_counts {
    uint64_t requests;          /* of clients; also the id of the newest */
    uint64_t events;            /* sent on watches */
    uint64_t upstream_failures; /* requests that a real apiserver did not answer */
};

/* What it has done since it was made. */
struct fakeapi_counts fakeapi_counts(const struct fakeapi *api);

/* The fields, such as "Pod.spec.x", that protobuf has kept from the subject or from the store. */
const string_list *fakeapi_lost_fields(const struct fakeapi *api);

/* The bearer token for AUTHOR_SUBJECT or AUTHOR_CLIENT. */
const char *fakeapi_token(const struct fakeapi *api, enum author author);

/* Makes a bearer token for one more companion. */
struct short_string fakeapi_add_companion(struct fakeapi *api);

/* Says how to know the subject: by `agent`, a borrowed part of its User-Agent; or if that is NULL,
 * by its token. Unless `needs_own_token`, any client is the subject until that token is used. */
void fakeapi_expect_subject(struct fakeapi *api, const char *agent, bool needs_own_token);

/* Copies the "HOST:PORT" that discovery names. */
void fakeapi_set_address(struct fakeapi *api, const char *address);

/* From now on `warnings` gains what a client would be warned of in kubetape's own calls. It is
 * borrowed; NULL ends that. */
void fakeapi_gather_warnings(struct fakeapi *api, string_list *warnings);

/* Whether a real apiserver is behind it, of which its store is a mirror. */
bool fakeapi_is_proxy(const struct fakeapi *api);

/* Whether it is a proxy whose store may be far behind the cluster. */
bool fakeapi_is_out_of_sight(const struct fakeapi *api);

/* False for a proxy whose user has not allowed pokes. */
bool fakeapi_can_poke(const struct fakeapi *api);

/* Has a proxy that can poke apply a merge patch to a real node's status. */
void fakeapi_poke(struct fakeapi *api, const char *node, struct text patch);

/* Whether it knows all that the fault needs. If not, it is a proxy and has started to find out. */
bool fakeapi_prepare_fault(struct fakeapi *api, const struct fault *fault);
