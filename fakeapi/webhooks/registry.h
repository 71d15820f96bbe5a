/* The webhooks that the store's configurations and definitions describe. */
#pragma once

#include "fakeapi/request/state.h"
#include "fakeapi/webhooks/transport.h"

enum webhook_type { WEBHOOK_MUTATING, WEBHOOK_VALIDATING, WEBHOOK_CONVERTING };

/* Its texts are JSON, inside `source`. Where a member was left out, it has v1beta1's default: the
 * later version's are filled in when the object is written. */
struct webhook {
    enum webhook_type type;
    char *name; /* of a converting one, its definition's */
    struct object *source;
    bool is_recorded; /* it comes from a tape, or from a dump of a cluster */
    struct text client_config;
    const char *review_version; /* "v1" or "v1beta1"; NULL if it takes neither */
    nanoseconds timeout;
    bool fails_closed;

    /* Of an admission webhook. */
    struct text json, rules, namespace_selector, object_selector;
    bool has_conditions;
    bool matches_equivalent, allows_dry_run, wants_second_round;

    char *storage_version; /* of a converting one, as an apiVersion */
};

/* Those of one type, in the order in which they are called. It never changes, so that a write that
 * waits can keep it. */
struct webhook_list {
    int references;
    VECTOR(struct webhook) all;
};

struct webhooks {
    const struct webhook_transport *transport;          /* or NULL */
    struct webhook_list *lists[WEBHOOK_CONVERTING + 1]; /* each is NULL while it is outdated */
    struct map told; /* the set of the webhooks and hosts that the user has been told of */
    uint64_t random;
};

struct webhooks *webhooks_new(uint64_t seed);
void webhooks_free(struct webhooks *webhooks);

/* It must hear of each change to the store. */
void webhooks_note_change(struct webhooks *webhooks, const struct change *change);

/* It is borrowed until the store next changes. */
struct webhook_list *webhooks_of(struct fakeapi *api, enum webhook_type type);

struct webhook_list *webhook_list_retain(struct webhook_list *list);
void webhook_list_release(struct webhook_list *list); /* which may be NULL */

/* The one that converts the resource, or NULL. It is borrowed until the store next changes. */
const struct webhook *webhooks_converter(struct fakeapi *api, const struct resource *resource);
