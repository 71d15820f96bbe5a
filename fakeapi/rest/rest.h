/* The verbs. Each takes a routed request, leaves an answer in it, and returns whether that is a
 * success. */
#pragma once

#include "common/json/tree.h"
#include "fakeapi/rest/status.h"

bool rest_execute(struct request *request);

bool rest_get(struct request *request);
bool rest_list(struct request *request);
/* Checks a watch's options, and fills the listing with its start and its first objects. */
bool rest_watch(struct request *request);
bool rest_create(struct request *request);
bool rest_update(struct request *request);
bool rest_patch(struct request *request);
bool rest_delete(struct request *request);
bool rest_delete_collection(struct request *request);
bool rest_bind(struct request *request);

/* What the verbs share. */

/* The request's body as a new tree of the endpoint's type, or NULL. */
tree *rest_read_body(struct request *request);

/* A new tree of a stored object, in the request's version. */
tree *rest_read_object(const struct request *request, const struct object *object);

/* Stores `changed` in place of `old`, which may be NULL, unless nothing differs or the request is
 * a dry run. The result becomes the answer. */
bool rest_save(struct request *request, tree *changed, struct object *old, int code);

bool rest_is_dry_run(const struct request *request);

/* Whether nothing holds back a deletion that has begun. */
bool rest_may_go(const struct request *request, tree *object);

/* The present, as objects spell it. */
struct label rest_now(const struct request *request);

/* The failure of a write whose `field` is not the stored object's. */
bool rest_precondition_failed(struct request *request, const char *name, const char *field,
                              const char *wanted, const char *actual);
