/* Puts a real apiserver behind the server, in place of the store's verbs.
 *
 * 1. A request goes upstream as it came but for its credentials, and its answer comes back as it
 *    was sent. Each watch has an upstream watch of its own, whose events pass as their own bytes.
 * 2. Faults meet requests in fakeapi.c and events in watch.c, as they do without a proxy.
 * 3. The store holds only what checks, a tape or a fault need: a mirror of some collections.
 * 4. Nothing is written to the cluster but what a client sends, and pokes where they are allowed.
 */
#pragma once

#include "common/net/loop.h"
#include "fakeapi/fakeapi.h"
#include "fakeapi/proxy/listener.h"
#include "fakeapi/proxy/options.h"

struct proxy;

/* Reads the kubeconfig, and becomes the upstream of `api`. NULL on failure. `api`, `loop` and the
 * strings of `options` must outlive it. */
struct proxy *proxy_new(struct fakeapi *api, struct loop *loop, struct proxy_options options,
                        struct error *error);

/* Runs the loop until the cluster has answered, and the mirror has what the options and the faults
 * need. */
bool proxy_connect(struct proxy *proxy, struct error *error);

/* `api` must be a proxy. The listener first hears of the problems that there are. It is borrowed;
 * NULL removes it. */
void proxy_listen(struct fakeapi *api, const struct proxy_listener *listener, void *context);

/* If there is a listener: ends the faults, runs the loop until the mirror has all that has happened
 * so far, and tells of a gap where it could not get that. Stopping the loop ends the wait. Close
 * the clients' streams first. NULL is allowed. */
void proxy_finish(struct proxy *proxy);

/* Close the clients' streams first. */
void proxy_free(struct proxy *proxy);

/* The cluster's URL. */
const char *proxy_server(const struct proxy *proxy);

/* How many of the subject's binds and deletions the checks were not told of. */
uint64_t proxy_unjudged(const struct proxy *proxy);

/* Whether the mirror of a collection has failed, and has not caught up since. */
bool proxy_is_blind_to(const struct proxy *proxy, struct text collection);
