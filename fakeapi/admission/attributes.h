/* What an admission plugin is told of a write: upstream's admission.Attributes.
 *
 * The request has the rest: its `user`; its `resource`; its `endpoint`, with the subresource and
 * the kind; and `request_warn`, which adds a warning. */
#pragma once

#include "fakeapi/request/status.h"

enum operation { OPERATION_CREATE, OPERATION_UPDATE, OPERATION_DELETE, OPERATION_CONNECT };

/* "CREATE", as rules and reviews spell it. */
const char *operation_name(enum operation operation);

/* It owns its trees, which are of the endpoint's kind: a Scale for a write to "scale". */
struct admission {
    struct request *request;
    enum operation operation; /* a patch is an update, or a creation if it finds nothing */
    tree *object;             /* NULL in a deletion. A mutating plugin may change or replace it. */
    tree *old;                /* NULL in a creation and a connection */
    char *given_name;         /* in the path, or else in the body; it may be "" */
    int64_t grace; /* the seconds that a deletion grants, if the server has chosen them; or 0 */
    bool is_dry_run;

    /* The chain's. A mutating plugin sets `wants_second_round` to have all of them run again. */
    size_t next_plugin;
    bool is_second_round, wants_second_round;
    struct webhook_round *mutating, *validating; /* each is NULL until its webhooks are asked */
};

/* The name that the client has given; failing that, the object's so far. It may be "". It lasts
 * until the object changes. */
const char *admission_name(const struct admission *self);

/* "" for a resource that has none, except that a namespace counts as being in itself. */
const char *admission_namespace(const struct admission *self);

/* A new tree of its CreateOptions, UpdateOptions or DeleteOptions; NULL in a connection. */
tree *admission_options(const struct admission *self);

/* A new tree of its AdmissionRequest, without the UID and the objects. `as` is the endpoint that a
 * rule has matched: the request's, or another version of that. */
tree *admission_request(const struct admission *self, const struct resource *as);

/* Answers 403, as upstream's admission.NewForbidden does. Returns false. */
bool admission_forbid(const struct admission *self, const char *format, ...) PRINTF(2, 3);
