/* What a server holds, which each of its parts reaches through a request. */
#pragma once

#include "fakeapi/request/metadata.h"
#include "fakeapi/request/observer.h"
#include "fakeapi/request/request.h"
#include "fakeapi/request/settings.h"
#include "fakeapi/store/lookup.h"
#include "fakeapi/store/state.h"

struct observation {
    const struct observer *observer;
    void *context;
};

/* What the faults do for a request that is not a client's. */
struct fault_hooks {
    /* Lets them see it in one of its two fault phases. Returns whether it must wait. */
    bool (*detain)(struct request *request);
    void (*forget)(struct request *request); /* it waits no longer */
};

/* What allocating for Services keeps between requests. */
struct service_book {
    struct map claims; /* as of `revision`; see resources/service_claims.h */
    int64_t revision;
    uint32_t place;  /* in the range, of the last address that was given */
    int port_offset; /* the same for node ports */
};

/* What lists of one node's pods keep between them. */
struct node_book {
    struct lookup pods;
    int scans;     /* such lists that have done without it */
    int64_t since; /* the revision at the first of those */
};

struct fakeapi {
    struct clock *clock;
    struct catalog catalog;
    struct store store;
    struct service_book services;
    struct node_book nodes;
    struct {
        int64_t after, until;
    } merged; /* see `watches_merge_since` */
    struct auth *auth;
    struct admission_settings admission;
    struct faults *faults;
    const struct fault_hooks *fault_hooks;
    const struct delivery_hooks *delivery_hooks;
    struct webhooks *webhooks;
    struct programs *programs;
    struct map recorded; /* the set that recorded.h keeps */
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
    VECTOR(struct short_string) companion_tokens;
    bool has_seen_subject_token;
    /* Unless NULL, part of a User-Agent that marks the subject instead. It is borrowed. */
    const char *subject_agent;

    /* Unless NULL, it gathers what a client would be warned of in the calls that kubetape makes
     * itself, each with its object's name. It is borrowed. */
    string_list *own_warnings;
    struct own_queue *own_queue; /* borrowed, or NULL */

    /* The fields that protobuf has lost: each that the user has been told of, and those that the
     * verdict depends on. */
    string_list told_losses, lost_fields;

    uint64_t request_count, event_count;
    const struct request *serving;
    TAILQ_HEAD(, watch) watches;
    VECTOR(struct observation) observations;
};

#define FAKEAPI_NOTIFY(api, event, ...)                                                            \
    do {                                                                                           \
        (api)->store.readers++;                                                                    \
        VECTOR_EACH (observation, &(api)->observations)                                            \
            if (observation->observer->event)                                                      \
                observation->observer->event(observation->context, __VA_ARGS__);                   \
        (api)->store.readers--;                                                                    \
    } while (0)

/* The subject or a companion, if the bearer token is theirs; or else AUTHOR_CLIENT. */
enum author fakeapi_author_of(const struct fakeapi *api, struct text token);

/* Whether it is one of the three sorts that the server has made itself. */
bool fakeapi_is_own_token(const struct fakeapi *api, struct text token);

/* Whether an admission plugin is on, by upstream's name for it. */
bool fakeapi_runs_plugin(const struct fakeapi *api, const char *name);
