/* One request to the API: who asks, what, how far it has come, and its answer.
 *
 *     AUTHENTICATE ------- no valid token -------------------+
 *          |                                                 |
 *        ROUTE *                                             |
 *          |                                                 |
 *      AUTHORIZE                                             |
 *          |                                                 |
 *     FAULT_BEFORE * ----- answered already ----+            |
 *          |                                    |            |
 *  +--> EXECUTE * -------- a read, a refusal ---+            |
 *  |       |                                    |            |
 *  |    MUTATE * --------- refused -------------+            |
 *  |       |                                    |            |
 *  |    PREPARE * -------- invalid -------------+            |
 *  |       |                                    |            |
 *  |   VALIDATE * -------- refused -------------+            |
 *  |       |                                    |            |
 *  +--- ENCODE * --------- not converted -------+            |
 *  |       |                                    v            |
 *  +--- COMMIT ----------------------------> DECODE *        |
 *                                               |            v
 *                                           FAULT_AFTER * -> RESPOND
 *
 * 1. A request can wait only in a phase with a star: for a fault, for a webhook, or for the cluster
 *    behind a proxy. Other requests are served meanwhile.
 * 2. So a write that has waited looks at the store again before it commits. If the object that it
 *    read has changed, it goes back to EXECUTE.
 * 3. Nothing before COMMIT changes the request's object in the store, and COMMIT never waits. It
 * may make several changes. Deleting a collection goes from there to EXECUTE for each next object.
 * 4. A request that the proxy forwards stays in EXECUTE until the cluster has answered.
 * 5. An internal request is only ever in the phases from EXECUTE to COMMIT.
 * 6. A request that has no need of DECODE skips it.
 *
 * A function that takes a request and returns false has put the failure into the answer; or,
 * where its comment says that it may wait, has left the request with calls `awaited`. */
#pragma once

#include "common/kube/selector.h"
#include "common/net/stream.h"
#include "fakeapi/codec/render.h"
#include "fakeapi/request/user.h"
#include "fakeapi/store/store.h"

/* Before there were leases, a leader's lock was this annotation on Endpoints or a ConfigMap. */
#define LEADER_ANNOTATION "control-plane.alpha.kubernetes.io/leader"

/* The resources that change even in a cluster at rest. */
#define ROUTINE_RESOURCES "events,leases.coordination.k8s.io"

enum phase {
    PHASE_AUTHENTICATE, /* its token gives it a user and an author */
    PHASE_ROUTE,        /* its path, query, Accept header and body are read */
    PHASE_AUTHORIZE,    /* its user may or may not do that */
    PHASE_FAULT_BEFORE, /* faults may hold it, or answer in the server's place */
    PHASE_EXECUTE,      /* its verb runs, or the proxy forwards it */
    PHASE_MUTATE,       /* mutating admission adds to the object */
    PHASE_PREPARE,      /* the server's own rules add to it, and check it */
    PHASE_VALIDATE,     /* validating admission has its say */
    PHASE_ENCODE,       /* it is brought into the version in which it is stored */
    PHASE_COMMIT,       /* the store changes */
    PHASE_DECODE,       /* a webhook converts the answer's objects to the request's version */
    PHASE_FAULT_AFTER,  /* faults with commit=yes may hold the answer, or spoil it */
    PHASE_RESPOND,      /* the answer leaves; a watch stays here until it ends */
};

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
    bool resets_stream; /* the client gets none of this */
};

struct listing {
    object_list objects;
    int64_t revision;
    bool is_first_page, is_last_page;
};

struct possession {
    void *owned;
    void (*release)(void *owned);
};

/* It owns all that it points to but its server, stream, user, resources, collection and faults, and
 * `agent`, which is the stream's. */
struct request {
    struct fakeapi *api;
    enum phase phase;
    /* It is kubetape's own, and trusted: a new object keeps the UID, times and status it is given.
     */
    bool is_internal;
    /* No webhook or policy judges it: it is kubetape's own and cannot wait, or it is a proxy's. */
    bool skips_admission;
    struct http_stream *stream; /* NULL if it is internal */
    uint64_t id;
    const struct user *user; /* NULL until it is authenticated */
    /* The server's own token that it came with, or whose holder asked for the one it came with. */
    struct text own_token;
    bool lacks_permission;    /* and so it has been refused */
    bool is_presumed_subject; /* only because no other client has shown itself to be that */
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
    bool accepts_json; /* in place of the protobuf that it prefers */
    bool is_body_protobuf;
    selector labels, fields;
    struct view view;
    struct buffer body;           /* as compact JSON */
    string_list undecoded_fields; /* of that body */
    enum patch_type patch_type;

    struct answer answer;
    struct listing listing;
    string_list unknown_fields, warnings;

    struct write *write; /* NULL unless its verb has begun one */
    VECTOR(struct possession) possessions;

    /* Takes it up when it has waited for a fault or for webhooks. NULL if it cannot wait. */
    void (*go_on)(void *context);
    void *go_on_context;
    size_t awaited;                  /* calls to webhooks that have not ended */
    nanoseconds waits_until;         /* for webhooks, at the most; 0 before the first */
    bool is_converted;               /* its resource has a conversion webhook */
    struct conversions *conversions; /* what that has done for it, or NULL */
    bool is_answered_for_webhook;    /* one has refused it, or could not be asked */
    char *webhook;                   /* NULL unless it stands for a call to the webhook so named */
    uint64_t called_for;             /* the id of the request that such a call is about, or 0 */

    /* The proxy's, or NULL. */
    struct relay *relay;
    void (*on_free)(struct request *request);

    /* The fault engine's. */
    int64_t next_fault; /* the lowest id that has yet to see it in this phase */
    const struct fault *paused_by;
    const struct fault *spoiled_by; /* which gave the answer, or took it away */
    struct timer resume;
    TAILQ_ENTRY(request) paused;
};

void request_free(struct request *request);

/* Has `release(owned)` called when the request is freed. */
void request_own(struct request *request, void *owned, void (*release)(void *owned));

/* Moves it along an arrow of the diagram. */
void request_enter(struct request *request, enum phase phase);

/* Sends the answer and frees the request. */
void request_respond(struct request *request);

bool request_is_write(const struct request *request);
bool request_is_dry_run(const struct request *request);

/* Whether it is for exec, attach, portforward or proxy, whatever its verb. */
bool request_connects(const struct request *request);

/* A list, or a watch that stands for one. */
bool request_lists(const struct request *request);

/* A query parameter, or "". */
const char *request_query(const struct request *request, const char *name);
bool request_flag(const struct request *request, const char *name);
/* The stored object that the path names, or NULL. It is borrowed, as from `store_get`. */
struct object *request_object(const struct request *request);

/* Whether an object is within the namespace, name and selectors of a list or watch. Of one that a
 * webhook has yet to convert, only the metadata is looked at. */
bool request_selects(const struct request *request, const struct object *object);

/* The one value of a field that its field selector allows, or "". */
const char *request_selected_value(const struct request *request, const char *field);

/* An object's spec.nodeName, as a field selector sees it. It lies in the object or in `room`. */
struct text selected_node_of(const struct object *object, struct buffer *room);

/* The path and query for a tape, a log or a verdict. What is meant for a container, or for whatever
 * is behind a proxy subresource, may hold a secret and is left out: ".../pods/p/exec" and
 * ".../pods/p/proxy/...". The caller frees it. */
char *request_printable_target(const struct request *request);

/* "POST pods/p/binding", for people. The caller frees it. */
char *request_describe(const struct request *request);

/* The name of the object that a create has made, or else asks for; or absent. */
struct text request_new_name(const struct request *request);

/* The node that a bind names; or absent. */
struct text request_bind_target(const struct request *request);

/* Adds a Warning header to whatever the answer will be. */
void request_warn(struct request *request, const char *format, ...) PRINTF(2, 3);

/* Replaces the answer with an empty one. */
void answer_reset(struct request *request, int code);

/* Answers with an object, which it retains. Returns true. */
bool answer_object(struct request *request, int code, struct object *object);

/* Answers with a copy of plain text. */
void answer_text(struct request *request, int code, const char *text);
