/* The fake apiserver. It does no I/O: it is given requests and a clock, and fills in responses. */
#pragma once

#include "fakeapi/rest/request.h"

struct fault;

/* Hears what happens. Each member may be NULL. None may write to the store or end a fault: one
 * that wants to sets a timer. */
struct observer {
    /* `request` made the change, or is NULL. */
    void (*on_change)(void *context, const struct change *change, const struct request *request);
    /* A client's request has arrived; and its answer has left, with code 0 if there was none. */
    void (*on_request)(void *context, const struct request *request);
    void (*on_answer)(void *context, const struct request *request);
    /* A client has been sent `request->listing`; and one event of the watch that `request` opened.
     */
    void (*on_listed)(void *context, const struct request *request);
    void (*on_shown)(void *context, const struct request *request, enum change_type type,
                     struct object *object);
    /* A fault has done something, to `target`. */
    void (*on_fault)(void *context, const struct fault *fault, const char *target);
};

struct observation {
    const struct observer *observer;
    void *context;
};

struct fakeapi_options {
    int minor;      /* or ANY_RELEASE */
    size_t history; /* how many revisions are kept */
    uint64_t seed;
};

struct fakeapi {
    struct clock *clock;
    struct catalog catalog;
    struct store store;
    struct faults *faults;
    struct upstream *upstream; /* NULL unless this is a proxy */
    uint64_t seed, random;
    char *address; /* "HOST:PORT", for discovery */

    /* The subject has a token of its own, so that others may look on without being judged. Until
     * that token is first used, whoever comes with the other one is taken for the subject. */
    struct label token, subject_token;
    bool has_seen_subject_token;
    const char
        *subject_agent; /* unless NULL, part of a User-Agent that marks the subject instead */

    uint64_t request_count, event_count;
    const struct request *serving;
    TAILQ_HEAD(, watch) watches;
    VECTOR(struct observation) observations;
};

/* `clock` is borrowed. Before freeing, close the streams that were given to `fakeapi_serve`. */
struct fakeapi *fakeapi_new(struct clock *clock, struct fakeapi_options options);
void fakeapi_free(struct fakeapi *api);

/* Observers are told in the order they were added. */
void fakeapi_observe(struct fakeapi *api, const struct observer *observer, void *context);
void fakeapi_ignore(struct fakeapi *api, const void *context);

#define FAKEAPI_NOTIFY(api, event, ...)                                                            \
    VECTOR_EACH (observation, &(api)->observations)                                                \
        if (observation->observer->event)                                                          \
    observation->observer->event(observation->context, __VA_ARGS__)

/* Whether the message carries either token. */
bool fakeapi_accepts(const struct fakeapi *api, const struct http_message *message);

/* Answers a client's request, now or later. `context` is a `struct fakeapi`. */
void fakeapi_serve(void *context, struct http_stream *stream);

/* Takes a request that has been understood, and perhaps answered, through the faults and out. */
void fakeapi_admit(struct request *request);

/* Has the store answer a request that has been understood. */
void fakeapi_execute(struct request *request);

/* Takes up a request that a fault has kept waiting. */
void fakeapi_resume(struct request *request);

/* A request of kubetape's own, which no fault touches. It is trusted: a new object keeps the UID,
 * times and status that it is given. A PATCH is a strategic merge where the resource has them. */
struct own_call {
    enum author author;
    const char *method;
    const struct resource *resource;
    const char *namespace, *name, *subresource; /* each may be NULL */
    struct text body;                           /* compact JSON */
};
bool fakeapi_call(struct fakeapi *api, struct own_call call, struct error *error);

/* A UID that depends on the seed, the store's revision and `salt`. */
struct label fakeapi_new_uid(const struct fakeapi *api, struct text salt);
