/* Runs a kubeconfig's credential plugin, which speaks the ExecCredential protocol. */
#pragma once

#include "common/kube/kubeconfig.h"

/* Valid during the callback. */
struct plugin_result {
    const char *problem; /* NULL on success. It never repeats what the plugin printed. */
    const char *token, *certificate, *key; /* each may be "" */
    nanoseconds expiry;                    /* wall time, or NEVER */
};

typedef void plugin_done(void *context, const struct plugin_result *result);

/* `done` comes once, later, and the run is freed by then. Cancelling kills the plugin. `config` is
 * borrowed. */
struct plugin_run;
struct plugin_run *plugin_start(struct loop *loop, const struct kubeconfig *config,
                                plugin_done *done, void *context);
void plugin_cancel(struct plugin_run *run);
