/* Follows one collection: lists it in pages, watches it, resumes a watch that ends, and lists
 * again when the server no longer has the history. After a failure it backs off and tries again.
 *
 * It also knows up to what time it has passed on every change. An event's arrival says nothing of
 * that, as the watch may be far behind, and a watch that is stuck looks like an idle one. These do:
 *
 * 1. A list has all that happened before it was asked for.
 * 2. A checkpoint is the revision that the store had at some time. It is passed once an event or a
 *    bookmark has that revision, or a later one.
 * 3. A witness is a second watch from the same version, which the server ends after a second. If
 *    it ends with no event, there was none. If it has an event first, it takes the watch's place.
 */
#pragma once

#include "common/kube/client.h"

/* Each may be NULL. None may free the reflector. Texts are valid during the call. */
struct reflector_events {
    /* A list is starting. One that fails halfway starts again. */
    void (*on_list_start)(void *context);
    /* An item of a list, which may lack `kind` and `apiVersion`. */
    void (*on_item)(void *context, struct text object);
    void (*on_list_end)(void *context, struct text resource_version);
    /* ADDED, MODIFIED or DELETED. */
    api_on_event *on_event;
    /* Returns whether to try again. */
    bool (*on_failure)(void *context, const struct api_answer *answer);
    /* Nothing has changed up to this version. */
    void (*on_bookmark)(void *context, struct text resource_version);
    /* A watch has lasted a while. That it was accepted says little, as errors come as events. */
    void (*on_steady)(void *context);
};

struct reflector;

/* `path` is that of the collection, with or without a query. It is copied, and the rest is
 * borrowed. */
struct reflector *reflector_new(struct api_client *client, const char *path,
                                const struct reflector_events *events, void *context);
void reflector_free(struct reflector *reflector);

/* For a new reflector: it starts with a watch from this version, and not with a list. */
void reflector_resume(struct reflector *reflector, const char *resource_version);

/* False while it lists, and from a failure until the next watch is accepted. */
bool reflector_is_current(const struct reflector *reflector);

/* There are no more requests or callbacks. A callback may call it. */
void reflector_stop(struct reflector *reflector);

/* On the client's clock; -NEVER if no such time is known. */
nanoseconds reflector_whole_until(const struct reflector *reflector);

/* Whatever has a higher revision happened after `time`, which is on the client's clock. */
struct checkpoint {
    nanoseconds time;
    int64_t revision;
};

/* It must be of the store that holds the collection. */
void reflector_add_checkpoint(struct reflector *reflector, struct checkpoint checkpoint);

/* Gets one itself, by listing one object. */
void reflector_ask_for_checkpoint(struct reflector *reflector);

/* Goes on until it is whole up to `time`, or has failed several times in a row, and then stops. */
void reflector_finish(struct reflector *reflector, nanoseconds time);
bool reflector_has_stopped(const struct reflector *reflector);

/* Later lists accept any state no older than the last one seen, which a server's cache can give,
 * rather than asking for the newest. */
void reflector_pin_lists(struct reflector *reflector);

/* For a new reflector: its first list accepts any state, as client-go's does. */
void reflector_start_from_any_state(struct reflector *reflector);
