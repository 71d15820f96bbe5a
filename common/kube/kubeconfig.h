/* Where a cluster is, and who we are to it. */
#pragma once

#include "common/net/tcp.h"
#include "common/net/tls.h"

struct kubeconfig {
    char *server; /* the URL */
    struct address address;
    char *prefix; /* the URL's path, without a last slash */
    bool uses_tls;
    struct tls_client_settings tls;
    char *token;
    char *token_file; /* read again for each request, as tokens rotate */
};

/* With no `path` it merges the files of $KUBECONFIG, or reads ~/.kube/config. With no `context` it
 * takes the current one. The caller frees `config` even after a failure. */
bool kubeconfig_load(const char *path, const char *context, struct kubeconfig *config,
                     struct error *error);
void kubeconfig_free(struct kubeconfig *config);

/* For a server that no file describes. `config` starts as zeros. */
bool kubeconfig_set_server(struct kubeconfig *config, const char *url, struct error *error);

/* Writes one for a server of ours: in one step, with mode 0600. */
bool kubeconfig_write(const char *path, const char *server, struct text authority,
                      const char *token, struct error *error);
