/* One POST to a webhook, for which a request waits.
 *
 * Faults and observers see it as a request of the server's own, to webhook/mutate, webhook/validate
 * or webhook/convert. That has the namespace, name and labels of what the call is about, and the
 * verb of the write that waits; or "get" for a read. */
#pragma once

#include "fakeapi/webhooks/registry.h"

/* How it has ended. */
struct webhook_reply {
    char *failure;      /* in the words of upstream's client; NULL if there is an answer */
    struct buffer body; /* compact JSON */
    uint64_t order;     /* of those that end later it is greater */
};

struct webhook_exchange;

/* Makes `waiter` wait until this and all its other exchanges have ended, which is never before this
 * returns. The webhook must not be off. It takes `review`, and keeps nothing of `webhook` or of
 * `metadata`, which is the JSON of the object's, or absent. */
struct webhook_exchange *exchange_start(struct request *waiter, const struct webhook *webhook,
                                        struct buffer *review, struct text metadata);

/* For one that has ended. */
const struct webhook_reply *exchange_reply(const struct webhook_exchange *exchange);

/* It accepts NULL. One that has not ended is broken off, and its waiter must be on its way out. */
void exchange_free(struct webhook_exchange *exchange);

/* Whether the request has used up the time that it may wait in all. If so it has its answer. */
bool exchange_is_too_late(struct request *waiter);

/* A new UID for a review. */
struct short_string exchange_new_uid(struct fakeapi *api);
