/* Who owns which fields of an object: its `metadata.managedFields`.
 *
 * As in the real server, an object that has no such record gains one only when it is created by a
 * client, or applied to. So what kubetape itself creates stays as it was written. */
#pragma once

#include "common/json/tree.h"
#include "fakeapi/request/request.h"

/* Gives `object` the record that follows from a write other than an apply. `old` is NULL for a new
 * object. It may wait, and then leaves `object` as it is. */
bool managers_note_update(struct request *request, tree *object, tree *old);

/* A new tree of `live`, which may be NULL, after the apply, with its record. NULL after a failure,
 * which is in the answer; and if the request must wait. */
tree *managers_apply(struct request *request, tree *live, tree *configuration);

/* Whether two objects, as normalised JSON, are the same but perhaps for the times in their records.
 */
bool managers_differ_only_in_times(struct text a, struct text b);
