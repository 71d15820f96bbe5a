/* Sets up a server's users and roles. */
#pragma once

#include "fakeapi/auth/options.h"

struct fakeapi;

/* Once at most, before the server is used. `options` and their strings are borrowed. */
bool auth_configure(struct fakeapi *api, const struct auth_options *options, struct error *error);

/* Stores what kube-apiserver publishes as it starts: its roles and bindings, and the ConfigMap
 * extension-apiserver-authentication. The roles hold without this, but no client can see them. */
void auth_publish(struct fakeapi *api);

/* Makes the subject's token that of a service account, "NAMESPACE/NAME", which must be stored. */
bool auth_run_subject_as(struct fakeapi *api, const char *account, struct error *error);
