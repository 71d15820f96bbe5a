/* The verbs. Each takes a routed request, and leaves an answer in it or begins a write (phases.h).
 * It returns false for a failure. */
#pragma once

#include "common/json/tree.h"
#include "fakeapi/request/route.h"
#include "fakeapi/request/status.h"
#include "fakeapi/verbs/phases.h"

bool rest_get(struct request *request);
bool rest_list(struct request *request);
/* Checks a watch's options, and fills the listing with its start and its first objects. */
bool rest_watch(struct request *request);
bool rest_create(struct request *request);
bool rest_update(struct request *request);
bool rest_patch(struct request *request);
bool rest_delete(struct request *request);
bool rest_delete_collection(struct request *request);
/* The endpoints that are not just a stored object. */
bool rest_bind(struct request *request);
bool rest_connect(struct request *request);
bool rest_evict(struct request *request);
bool rest_scale(struct request *request);
bool rest_issue_token(struct request *request);
bool rest_review(struct request *request);
/* Discovery, OpenAPI and health. */
bool rest_serve_path(struct request *request);

/* What the verbs share. */

/* The request's body as a new tree of the endpoint's type, or NULL. */
tree *rest_read_body(struct request *request);

/* Whether a write keeps the members that the tables lack: one to a tape's object does, and so does
 * a client's while the server stands in for a release that is newer than the tables. `stored` may
 * be NULL. */
bool rest_keeps_unknown(const struct request *request, const struct object *stored);

/* Does to a tree of the body, or of its result, what `rest_read_body` does. */
bool rest_fit(struct request *request, tree *object, bool keeps_unknown, struct error *error);

/* As `rest_read_body`: of `old` with the body as its patch; and of the body of an apply, as it is.
 */
tree *rest_read_patched(struct request *request, tree *old, bool keeps_unknown);
tree *rest_read_configuration(struct request *request);

/* The query parameters that every write may have. */
bool rest_check_options(struct request *request);

/* Checks the object's name against the path, and gives it the path's namespace. */
bool rest_settle_identity(struct request *request, tree *object);

/* Begins the creation of a body that is acted on and not stored, such as a Binding. */
bool rest_submit(struct request *request, const struct write_steps *steps);

/* Begin the write of an object, as a new one or in place of `stored`, of which `old` is a tree. The
 * write retains both trees, and may change them. */
bool rest_add(struct request *request, tree *object);
bool rest_change(struct request *request, tree *object, struct object *stored, tree *old);

/* The steps of a change, for a write whose endpoint shows something else than the stored object.
 * The first makes the write's result of `incoming`, and may change both trees. */
bool rest_prepare_change(struct write *write, tree *incoming, tree *old);
bool rest_commit_change(struct write *write);

/* Checks the JSON of Preconditions; and, within PHASE_COMMIT, deletes an object as the JSON of
 * DeleteOptions says, whatever their preconditions. */
bool rest_check_deletable(struct request *request, const struct object *object, struct text given);
bool rest_remove(struct request *request, struct object *stored, struct text options);

/* Answers with a tree of the endpoint's kind, which is not stored. Returns true. */
bool rest_answer_with(struct request *request, int code, tree *document);

/* A new tree of a stored object in the request's version, or NULL. It may wait. */
tree *rest_fetch(struct request *request, const struct object *stored);

/* The same for one that no webhook need convert. */
tree *rest_read_object(const struct request *request, const struct object *object);

/* Stores `changed` in place of `old`, which may be NULL, unless nothing differs or the request is
 * a dry run. The result becomes the answer. */
bool rest_save(struct request *request, tree *changed, struct object *old, int code);

/* Whether nothing holds back a deletion that has begun. */
bool rest_may_go(const struct request *request, tree *object);

/* The failure of a write whose `field` is not the stored object's. */
bool rest_precondition_failed(struct request *request, const char *name, const char *field,
                              const char *wanted, const char *actual);

/* Establishes a definition that has just been stored, or empties one that is being deleted. */
void rest_follow_definition(struct request *request, struct object *stored);
/* Lets a definition that is being deleted go, if the request has removed its last object. */
void rest_release_definition(struct request *request);
