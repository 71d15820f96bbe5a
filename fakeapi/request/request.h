/* One request to the API: what it asks, and its answer.
 *
 * A function here or in rest/ that returns false has put the failure into the answer. */
#pragma once

#include "common/kube/selector.h"
#include "common/net/stream.h"
#include "fakeapi/codec/render.h"
#include "fakeapi/store/store.h"

/* Before there were leases, a leader's lock was this annotation on Endpoints or a ConfigMap. */
#define LEADER_ANNOTATION "control-plane.alpha.kubernetes.io/leader"

/* Those that write come last. */
enum verb {
    VERB_GET,
    VERB_LIST,
    VERB_WATCH,
    VERB_CREATE,
    VERB_UPDATE,
    VERB_PATCH,
    VERB_DELETE,
    VERB_DELETE_COLLECTION,
};

/* In RBAC's words. */
const char *verb_name(enum verb verb);

enum patch_type { PATCH_MERGE, PATCH_STRATEGIC, PATCH_JSON, PATCH_APPLY };

/* One of: `object`; the request's listing; a Status; or another document. */
struct answer {
    int code; /* 0 until there is an answer */
    struct object *object;
    bool is_list, is_status;
    struct buffer document;   /* of a list, its metadata */
    const char *content_type; /* of a document that is not JSON */
    const struct type *type;  /* of a document that protobuf can carry too */
    int retry_after;
};

struct listing {
    object_list objects;
    int64_t revision;
    bool is_first_page, is_last_page;
};

struct request {
    struct fakeapi *api;
    struct http_stream *stream; /* NULL for kubetape's own */
    uint64_t id;
    enum author author;
    const char *agent;
    nanoseconds arrived;

    char *method, *target, *path;
    struct map query;
    enum verb verb;
    /* NULL for a path that names no resource. `endpoint` is the subresource, if there is one. */
    const struct resource *resource, *endpoint;
    struct collection *collection;
    char *namespace, *name; /* "" if the path has none */
    bool lacks_namespace;   /* it names a namespaced object without saying where */
    /* It writes an event, or reads or writes a leader's lock: what a client does even at rest. */
    bool is_housekeeping;
    selector labels, fields;
    struct view view;
    struct buffer body; /* as compact JSON */
    enum patch_type patch_type;

    struct answer answer;
    struct listing listing;
    string_list unknown_fields, warnings;

    struct relay *relay; /* the proxy's, or NULL */

    /* The fault engine's. */
    bool is_executed, is_reset;
    size_t faults_passed;
    const struct fault *paused_by;
    const struct fault *spoiled_by; /* which gave the answer, or took it away */
    struct timer resume;
    TAILQ_ENTRY(request) paused;
};

/* It copies both strings. It owns all that it points to but its server, stream, resources,
 * collection and faults, and `agent`, which is the stream's. */
struct request *request_new(struct fakeapi *api, const char *method, const char *target);
void request_free(struct request *request);

/* The three steps of understanding it: the path and query, the Accept header, the body. */
bool request_route(struct request *request);
bool request_negotiate(struct request *request, const char *accept);
bool request_decode(struct request *request, const char *content_type, struct text body);

/* Routes a Binding to pods/binding, for which the old resource "bindings" is another path. */
void request_aim_at_pod(struct request *request, const char *name);

/* Sends the answer and frees the request. */
void request_respond(struct request *request);

bool request_is_write(const struct request *request);

/* A list, or a watch that stands for one. */
bool request_lists(const struct request *request);

/* A query parameter, or "". */
const char *request_query(const struct request *request, const char *name);
bool request_flag(const struct request *request, const char *name);
/* Leaves `value` alone if the parameter is absent. */
bool request_integer(struct request *request, const char *name, int64_t *value);

/* The stored object that the path names, or NULL. It is borrowed, as from `store_get`. */
struct object *request_object(const struct request *request);

/* Whether an object is within the namespace, name and selectors of a list or watch. */
bool request_selects(const struct request *request, const struct object *object);

/* The path and query for a tape, a log or a verdict. What is meant for a container, or for whatever
 * is behind a proxy subresource, may hold a secret and is left out: ".../pods/p/exec" and
 * ".../pods/p/proxy/...". The caller frees it. */
char *request_printable_target(const struct request *request);

/* "POST pods/p/binding", for people. The caller frees it. */
char *request_describe(const struct request *request);

/* Adds a Warning header to whatever the answer will be. */
void request_warn(struct request *request, const char *format, ...) PRINTF(2, 3);

/* Each replaces the answer. The answer retains `object`, and copies `text`. */
void answer_reset(struct request *request, int code);
bool answer_object(struct request *request, int code, struct object *object);
void answer_text(struct request *request, int code, const char *text);
