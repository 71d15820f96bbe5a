/* A tape of a newer cluster, and a newer client, have fields that the tables lack. JSON carries
 * them, but protobuf has only numbers, so kubetape can neither write nor read them in that. It
 * answers in JSON where the client accepts that. Where it cannot, it names the field, and the run
 * proves nothing if the subject or the store has gone without. */
#pragma once

#include "fakeapi/request/request.h"

/* Turns a request that has its answer to JSON, if protobuf would lose a field and the client
 * accepts that. */
void loss_choose_encoding(struct request *request);

/* Whether a watch that is open in protobuf should end before this object, so that the client opens
 * it again and gets JSON. */
bool loss_needs_new_watch(const struct request *request, struct object *object);

/* The object is being sent to the request's client. */
void loss_note_sent(struct request *request, struct object *object);

/* A write is being executed. `kept` are the unknown fields of the stored object that it replaces.
 */
void loss_note_written(struct request *request, const string_list *kept);

/* The request is refused, as protobuf knows nothing of its kind. */
void loss_note_refused(struct request *request);
