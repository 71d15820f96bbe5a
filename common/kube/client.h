/* A client of the Kubernetes API that speaks JSON. */
#pragma once

#include "common/json/scan.h"
#include "common/kube/link.h"

struct api_client;

/* `config` and `agent` are borrowed. */
struct api_client *api_client_new(struct loop *loop, const struct kubeconfig *config,
                                  const char *agent, struct error *error);

/* Calls that are under way end in silence. Not to be called from a callback. */
void api_client_free(struct api_client *client);
struct clock *api_client_clock(struct api_client *client);

/* Sends no more than so many requests a second, after a burst of four seconds' worth. Watches are
 * not held up, as their history may run out. It also asks again, a few times, after a 429 with
 * Retry-After, which its caller then never sees. */
void api_client_be_gentle(struct api_client *client, double requests_per_second);

struct api_counts {
    uint64_t requests, failures, bytes;
};
struct api_counts api_client_counts(const struct api_client *client);

/* Valid during the callback. */
struct api_answer {
    int code;            /* 0 if none came; for a watch, that of its ERROR event if it had one */
    struct text body;    /* valid JSON, or absent */
    const char *problem; /* for a person; NULL on success */
    nanoseconds retry_after;
    bool is_unreached; /* the request never left */
};

typedef void api_on_answer(void *context, const struct api_answer *answer);
/* Both texts are valid during the callback. */
typedef void api_on_event(void *context, struct text type, struct text object);

/* Freed once its answer has been given. It copies its method, path and body. */
struct api_call;

/* The body of a PATCH is a merge patch. `on_answer` may be NULL. */
struct api_call *api_send(struct api_client *client, const char *method, const char *path,
                          struct text body, api_on_answer *on_answer, void *context);

/* `path` asks for a watch. `on_end` tells how it ended. */
struct api_call *api_watch(struct api_client *client, const char *path, api_on_event *on_event,
                           api_on_answer *on_end, void *context);

/* Whether the server has accepted a watch. NULL is allowed. */
bool api_is_watching(const struct api_call *call);

/* There are no more callbacks. NULL is allowed. */
void api_cancel(struct api_call *call);
