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
 * not held up, as their history may run out. */
void api_client_be_gentle(struct api_client *client, double requests_per_second);

/* Sends a GET that is no watch again, as client-go does: up to ten times after a 429 or a 5xx with
 * Retry-After, and twice if its connection breaks. The caller sees the last answer only. */
void api_client_be_persistent(struct api_client *client);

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
    nanoseconds open_for; /* from the answer's head to its end */
    bool has_stray_bytes; /* a watch ended in the middle of an event */
    bool is_unreached;    /* the request never left */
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

/* When the last bytes of the answer's body came; -NEVER if none have. */
nanoseconds api_last_input(const struct api_call *call);

/* As `http_is_multiplexed`. */
bool api_is_multiplexed(const struct api_call *call);

/* Gives a watch other callbacks. */
void api_redirect(struct api_call *call, api_on_event *on_event, api_on_answer *on_end);

/* The call fails if the server is silent for this long, counted from now or from when it leaves. */
void api_set_timeout(struct api_call *call, nanoseconds timeout);

/* Lowers the number of times that a persistent client sends it again. */
void api_limit_retries(struct api_call *call, int retries);

/* There are no more callbacks. NULL is allowed. */
void api_cancel(struct api_call *call);
