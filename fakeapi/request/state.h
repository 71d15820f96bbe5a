/* What a server holds, which each of its parts reaches through a request. */
#pragma once

#include "fakeapi/request/request.h"

struct fault;

/* Hears what happens. Each member may be NULL. None may write to the store or end a fault: one
 * that wants to sets a timer. Arguments are valid during the call, but an object may be retained.
 */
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

struct fakeapi {
    struct clock *clock;
    struct catalog catalog;
    struct store store;
    struct faults *faults;
    const struct delivery_hooks *delivery_hooks;
    /* The revision at which a list that need not be exact is answered: the faults have a say. */
    int64_t (*list_revision)(const struct request *request);
    /* Runs a verb, which may itself make internal requests. */
    void (*execute)(struct request *request);
    struct upstream *upstream; /* NULL unless this is a proxy */
    uint64_t seed, random;
    char *address; /* "HOST:PORT", for discovery */

    /* The subject has a token of its own, so that others may look on without being judged. Until
     * that token is first used, whoever comes with the other one is taken for the subject. */
    struct short_string token, subject_token;
    bool has_seen_subject_token;
    /* Unless NULL, part of a User-Agent that marks the subject instead. It is borrowed. */
    const char *subject_agent;

    /* Unless NULL, it gathers what a client would be warned of in the calls that kubetape makes
     * itself, each with its object's name. It is borrowed. */
    string_list *own_warnings;

    uint64_t request_count, event_count;
    const struct request *serving;
    TAILQ_HEAD(, watch) watches;
    VECTOR(struct observation) observations;
};

/* Observers are told in the order they were added. Both are borrowed until `fakeapi_ignore`. */
void fakeapi_observe(struct fakeapi *api, const struct observer *observer, void *context);
void fakeapi_ignore(struct fakeapi *api, const void *context);

#define FAKEAPI_NOTIFY(api, event, ...)                                                            \
    do {                                                                                           \
        (api)->store.readers++;                                                                    \
        VECTOR_EACH (observation, &(api)->observations)                                            \
            if (observation->observer->event)                                                      \
                observation->observer->event(observation->context, __VA_ARGS__);                   \
        (api)->store.readers--;                                                                    \
    } while (0)

/* Whether a bearer token is the subject's. */
bool fakeapi_is_subject_token(const struct fakeapi *api, struct text token);

/* Whose a bearer token is, or NULL. */
const struct user *fakeapi_user_of(const struct fakeapi *api, struct text token);

/* A UID that depends on the seed, the store's revision and `salt`. */
struct short_string fakeapi_new_uid(const struct fakeapi *api, struct text salt);

/* The present, as objects spell it. */
struct short_string fakeapi_now(const struct fakeapi *api);
