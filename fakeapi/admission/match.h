/* Whether a webhook or a policy is for a write. Rules and selectors are JSON, as its configuration
 * spells them. */
#pragma once

#include "fakeapi/admission/attributes.h"

/* Whether the write is to a configuration of webhooks or policies, which none of them may judge. */
bool match_is_exempt(const struct admission *admission);

/* The endpoint that one of the rules names, or NULL. That is the request's own; or else, with
 * `is_equivalent`, another version of it. A rule may have `resourceNames`. */
const struct resource *match_rules(const struct admission *admission, struct text rules,
                                   bool is_equivalent);

/* Whether a namespaceSelector holds. One that is absent does, and so does any for an object outside
 * namespaces. */
bool match_namespace(const struct admission *admission, struct text label_selector);

/* Whether an objectSelector holds of the object or of the old one. One that is absent does. */
bool match_object(const struct admission *admission, struct text label_selector);
