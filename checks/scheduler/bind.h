/* The bind under judgement, for the checks that judge one. */
#pragma once

#include "checks/scheduler/views.h"

#define NOT_SHOWN "the subject had not been shown the pod"

/* It borrows its members. */
struct bind {
    struct judge *judge;
    const struct request *request;
    const struct object *pod;
    struct text node;
    struct views views; /* once `bind_find_views` has given true */
};

/* Whether the change is a bind by the subject, and one to be judged. */
bool bind_of_change(struct judge *judge, const struct change *change, const struct request *request,
                    struct bind *bind);

/* The same for a request that has just arrived, and that the server may yet refuse. */
bool bind_of_request(struct judge *judge, const struct request *request, struct bind *bind);

/* False, for the reason NOT_SHOWN, if there is no telling what the subject knew. */
bool bind_find_views(struct bind *bind);

/* Adds the bind to a story, with what has happened to its pod and node. The bind has not been
 * answered yet, so the journal does not have it. */
void bind_tell(const struct bind *bind, story *lines);

/* Adds how the subject knew of a pod that was in the way. `detail` follows the pod's name. */
void bind_tell_resident(const struct judge *judge, const struct object *pod, const char *detail,
                        story *lines);
