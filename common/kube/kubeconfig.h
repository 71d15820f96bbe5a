/* Where a cluster is, and who we are to it. */
#pragma once

#include "common/net/stream.h"
#include "common/net/tunnel.h"
#include "common/os/outfile.h"

/* A credential plugin. */
struct kubeconfig_exec {
    string_list arguments;   /* the command first and NULL last; empty if there is no plugin */
    string_list environment; /* "NAME=VALUE" */
    char *api_version, *interactive_mode, *install_hint;
    char *cluster_config; /* JSON; NULL unless the plugin is to be told about the cluster */
};

struct kubeconfig {
    char *server; /* the URL */
    struct address address;
    char *prefix; /* the URL's path, without a last slash */
    bool uses_tls;
    struct tls_client_settings tls;
    char *tls_server_name, *proxy_url; /* as they are written */
    struct forward_proxy proxy;        /* from `proxy_url`, or else from the environment */

    char *token;
    char *basic;                                    /* "USER:PASSWORD", or NULL */
    char *token_file, *certificate_file, *key_file; /* NULL, or read again as they rotate */
    struct kubeconfig_exec exec;
    struct http_message impersonation; /* just its headers */
};

/* With no `path` it merges the files of $KUBECONFIG, or reads ~/.kube/config; and if there are
 * none, uses the service account of the pod that it runs in. With no `context` it takes the current
 * one. The caller frees `config` even after a failure. */
bool kubeconfig_load(const char *path, const char *context, struct kubeconfig *config,
                     struct error *error);
void kubeconfig_free(struct kubeconfig *config);

/* For a server that no file describes. `config` starts as zeros. */
bool kubeconfig_set_server(struct kubeconfig *config, const char *url, struct error *error);

/* Writes one for a server of ours: in one step, with mode 0600, and only over another such. */
bool kubeconfig_write(const char *path, const char *server, struct text authority,
                      const char *token, struct error *error);

extern const struct outfile_kind kubeconfig_file;
