/* Makes a request, and works out what it asks: its resource and verb, its selectors, its encodings.
 */
#pragma once

#include "fakeapi/request/request.h"

/* A client's request, in its first phase. It copies both strings. */
struct request *request_new(struct fakeapi *api, const char *method, const char *target);

/* One of kubetape's own, which starts at PHASE_EXECUTE. */
struct request *request_new_internal(struct fakeapi *api, enum author author, const char *method,
                                     const char *target);

/* Reads the path and the query. */
bool request_route(struct request *request);

/* Chooses the answer's form by the Accept header. */
bool request_negotiate(struct request *request, const char *accept);

/* Makes the body compact JSON. */
bool request_decode(struct request *request, const char *content_type, struct text body);

/* Reads a query parameter. Leaves `value` alone if that is absent. */
bool request_integer(struct request *request, const char *name, int64_t *value);

/* Routes a Binding to pods/binding, for which the old resource "bindings" is another path. */
void request_aim_at_pod(struct request *request, const char *name);
