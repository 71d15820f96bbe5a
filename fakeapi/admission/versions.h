/* A write's objects as a webhook or a policy sees them: in the version that its rule has matched.
 */
#pragma once

#include "fakeapi/admission/attributes.h"

/* Appends a tree of the request's endpoint as the endpoint `as` would serve it, or "null" for NULL.
 * It may wait. */
bool versions_print(const struct admission *admission, tree *object, const struct resource *as,
                    struct buffer *out);

/* A new tree of any JSON as the kind of the endpoint `as`, with its defaults; or NULL. */
tree *versions_read(const struct admission *admission, struct text json, const struct resource *as,
                    struct error *error);

/* Makes a tree of the endpoint `as` the write's object. It may wait. */
bool versions_adopt(struct admission *admission, tree *object, const struct resource *as);
