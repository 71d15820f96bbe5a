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
/* The same, unless the map has that key. */
void rules_default_entry(tree *object, const char *path, const char *key, const char *value);

/* The defaults of a pod's spec, also in a template, that defaults.txt cannot say. */
void rules_complete_pod_spec(const struct request *request, tree *spec);

/* Whether the request's body has an empty list or map at `path`. The object's tree has nothing
 * there, but a few of the real server's rules tell the two apart. */
bool rules_sent_empty(const struct request *request, const char *path);

/* Whether the request writes to the subresource "status". */
bool rules_is_status(const struct request *request);
