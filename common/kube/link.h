/* The way to a cluster as a kubeconfig describes it: its proxy, its TLS, and credentials that are
 * kept fresh. Requests wait while a credential plugin runs, and are signed as they leave. */
#pragma once

#include "common/kube/kubeconfig.h"
#include "common/net/client.h"

struct cluster_link;

/* `config` is borrowed. */
struct cluster_link *cluster_link_new(struct loop *loop, const struct kubeconfig *config,
                                      struct error *error);

/* Open streams get their `on_close`. Not to be called from a stream's callback. */
void cluster_link_free(struct cluster_link *link);

/* As `http_client_request`. `path` goes under the server's prefix. The caller adds no credentials.
 */
struct http_stream *cluster_link_request(struct cluster_link *link, const char *method,
                                         const char *path);

/* Tells it the status of an answer. Returns true if that was a 401, and other credentials may be
 * had, so that asking once more is worth while. */
bool cluster_link_note_status(struct cluster_link *link, int status);

/* Whether a plugin is running, which a person may be keeping waiting. */
bool cluster_link_is_signing_in(const struct cluster_link *link);
