/* Converts custom resources between versions, by their definition's webhook.
 *
 * A request remembers what has been converted for it. So whoever has had to wait asks for the same
 * again, and then gets it at once. Each function here that returns a bool may wait. */
#pragma once

#include "fakeapi/request/request.h"

/* Appends `object`, which is compact JSON of the request's resource, in another version. */
bool conversion_of_json(struct request *request, struct text object, const char *api_version,
                        struct buffer *out);

/* The same for trees. `*converted` is new. */
bool conversion_of_tree(struct request *request, tree *object, const char *api_version,
                        tree **converted);

/* Replaces each of these references, unless it is NULL, with one to the same revision in the
 * request's version. That takes one call for all. */
bool conversion_of_objects(struct request *request, struct object **objects, size_t count);

/* Whether the request's resource has a webhook, and the request can ask it. */
bool conversion_is_possible(struct request *request);

/* The apiVersion in which a write is to be stored. That is the request's own if no webhook can be
 * asked. It is borrowed until the store next changes. */
const char *conversion_storage_version(struct request *request);

/* Forgets what has been converted so far. The request must not be waiting. */
void conversion_forget(struct request *request);
