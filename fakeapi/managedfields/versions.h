/* Fields across the versions of a custom resource that a webhook converts. A manager's record names
 * its fields as its own version does, and only the webhook knows what they are called in another.
 *
 * The trees are in the request's version, and `other` is a result of `fields_other_version`. Each
 * function that returns a bool may wait. */
#pragma once

#include "fakeapi/managedfields/fieldset.h"
#include "fakeapi/request/request.h"

/* The resource in that version; or NULL if fields are taken to have the request's names there. */
const struct resource *fields_other_version(struct request *request, const char *api_version);

/* As `fields_compare`, with the paths of the other version. */
bool fields_compare_in(struct request *request, const struct resource *other, tree *before,
                       tree *after, fieldset *changed, fieldset *removed);

/* Adds to `out` the paths of `object` that come from `paths` of the other version. */
bool fields_translate(struct request *request, const struct resource *other, tree *object,
                      const fieldset *paths, fieldset *out);
