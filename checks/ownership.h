/* What an owner reference means, by the rules that a collector must follow. */
#pragma once

#include "checks/view.h"
#include "fakeapi/owner.h"

/* As `owner_resolve`, but a collector knows only the kinds that discovery advertises, and that can
 * be watched. */
struct owner ownership_resolve(struct fakeapi *api, const char *namespace, struct text reference);

/* Whether it names owners, and all of them are gone. */
bool ownership_is_orphan(struct fakeapi *api, const struct object *object);

bool ownership_has_finalizer(struct text object, const char *finalizer);

/* Whether it is being deleted, and still has that finalizer. */
bool ownership_waits_for(const struct object *object, const char *finalizer);

/* Whether the change is the subject's deleting an object that was not on its way out. */
bool ownership_is_collection(const struct change *change, const struct request *request);

/* Since when every version of a dependent has had an owner, or NEVER; and whether there was one
 * before. Both are named by UID. */
nanoseconds ownership_shown_since(const struct seen_object *known, struct text dependent,
                                  struct text owner, bool *was_otherwise);

uint64_t ownership_fingerprint(const struct object *object);

/* Whether an update leaves alone all that a collector goes by. One of a definition never does, as
 * it may change which kinds of owner are served. */
bool ownership_is_heartbeat(const struct object *before, const struct object *after);
