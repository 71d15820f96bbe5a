/* A set of views of the cluster. A rule says yes or no only if they all agree.
 *
 * The store is always one of them, so nothing fails that is in truth right. The others are what the
 * subject may have held: any mix of the versions that it was shown over a span of time, for its
 * watches run side by side and it takes in each at its own pace.
 *
 * All that these functions return is borrowed, and valid until the store or the view changes. */
#pragma once

#include "checks/scheduler/placement.h"

enum views_kind {
    VIEWS_STORE,    /* that alone */
    VIEWS_SHOWN,    /* and what the subject was last shown */
    VIEWS_DECISION, /* and all that it may have had when it decided, with its own choices */
};

struct views {
    const struct judge *judge;
    enum views_kind kind;
    nanoseconds known_by;         /* it had taken in what it was shown until then */
    nanoseconds earliest, latest; /* when it decided */
};

struct views views_of_store(const struct judge *judge);
struct views views_shown(const struct judge *judge);

/* Of a decision that was made between those times. */
struct views views_between(const struct judge *judge, nanoseconds earliest, nanoseconds latest);

/* Of the choice of a node for the pod. That may be long before the bind, which waits for rate
 * limits, volumes or a gang; but it cannot precede the pod's arrival or its last refusal. False if
 * the subject had not been shown this pod, or the bind is meant for an earlier one of its name. */
bool views_of_bind(const struct judge *judge, const struct object *pod, const struct request *bind,
                   struct views *views);

/* Whether kubetape still knows every pod that they may have had. */
bool views_are_complete(const struct views *views);

/* A walk over the versions of one object. The first is the store's. Some may come twice. */
struct versions {
    const struct object *object; /* NULL where a view lacks it */
    const struct object *stored;
    const struct seen_version *next, *end;
    bool has_begun, may_lack;
};
struct versions views_versions(const struct views *views, const char *collection, struct text key);
bool versions_next(struct versions *versions);

#define VERSIONS_EACH(each, views, collection, key)                                                \
    for (struct versions each = views_versions(views, collection, key); versions_next(&each);)

/* Whether the object is there. */
enum fit views_have(const struct views *views, const char *collection, struct text key);

/* Whether the term selects the pod, whichever version of its namespace is read. */
enum fit views_select(const struct views *views, const struct term *term, const struct object *pod);
