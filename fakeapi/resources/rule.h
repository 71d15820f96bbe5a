/* The functions that a resource's rules are made of, and what they share. rules.h says when
 * each is called. */
#pragma once

#include "fakeapi/validation/validator.h"

typedef void rule_complete(const struct request *request, tree *object);
typedef bool rule_prepare(struct request *request, tree *object, tree *old);
typedef void rule_check(struct validator *self, tree *object, tree *old);
typedef bool rule_begin_deletion(struct request *request, tree *object);

/* The request's Kind, and the object's name. It borrows from both. */
struct status_details rules_details(const struct request *request, tree *object);

/* Adds each member of `taken` that the spec lacks, if this release has such a field. */
void rules_default_spec(const struct request *request, tree *object, tree *taken);

/* Sets an entry of the map at `path`, whose key may hold dots. */
void rules_set_entry(tree *object, const char *path, const char *key, const char *value);
