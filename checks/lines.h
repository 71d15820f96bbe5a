/* One event as a line of a story. It names the event as a saved tape does, so that a report can
 * link the two. The caller frees each line, or gives it to a story. */
#pragma once

#include "checks/verdict/story.h"
#include "fakeapi/fakeapi.h"

/* "pod default/p". The caller frees it. */
char *journal_name(const struct object *object);

/* Whether a story tells of it even if it is not to blame: a heartbeat, say, is not. */
bool change_is_notable(const struct change *change);

/* "scenario pod default/p is created". */
struct story_line line_of_change(const struct change *change);

/* The same event, by the revision that it made. Takes `words`. */
struct story_line line_of_version(int64_t revision, nanoseconds time, const char *who, char *words);

/* "subject  POST pods/p/binding a", at its arrival. Its remark is the code, if it has one yet. */
struct story_line line_of_request(const struct request *request);

/* The client's request that has made the change, or else the change. `request` may be NULL. */
struct story_line line_of_cause(const struct change *change, const struct request *request);

/* "subject  deletes pod default/p", for a request that is doing so now. */
struct story_line line_of_deletion(const struct request *request, const struct object *object);

/* "shown    ADDED pod default/p", for an event that a watch is being sent. */
struct story_line line_of_delivery(const struct request *watch, enum change_type type,
                                   const struct object *object);

/* Its latest firing, which is now. */
struct story_line line_of_fault(const struct fault *fault);

/* "subject  exited with code 2". */
struct story_line line_of_exit(struct fakeapi *api, const char *how);
