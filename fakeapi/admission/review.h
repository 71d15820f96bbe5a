/* One AdmissionReview: a webhook is asked about a write, and what it says is read. */
#pragma once

#include "fakeapi/admission/attributes.h"
#include "fakeapi/webhooks/exchange.h"

/* Set `webhook`, which is borrowed, and leave the rest zeros. */
struct review {
    const struct webhook *webhook;
    const struct resource *as; /* the endpoint that its rule has matched, or NULL */
    struct buffer object, old; /* JSON, as it is to be sent */
    struct short_string uid;
    struct webhook_exchange *exchange; /* NULL until it is sent */
};

/* Leaves it all zeros. */
void review_free(struct review *review);

/* Finds out whether the webhook is for the write. If so, `as` is set. It may wait. */
bool review_prepare(struct review *review, const struct admission *admission);

/* Makes the request wait for it. */
void review_send(struct review *review, const struct admission *admission);

/* Reads the answer, and returns whether the write may go on. If the webhook has changed the object,
 * `*patched` becomes a new tree of the endpoint `as`. */
bool review_read(const struct review *review, const struct admission *admission, tree **patched);
