/* Follows one collection: lists it in pages, watches it, resumes a watch that ends, and lists
 * again when the server no longer has the history. After a failure it backs off and tries again. */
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

/* Later lists accept any state no older than the last one seen, which a server's cache can give,
 * rather than asking for the newest. */
void reflector_pin_lists(struct reflector *reflector);
