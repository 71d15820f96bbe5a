/* kube-apiserver's command line, as options of the fake. Each flag is honoured, or changes no
 * answer and is passed over, or is refused by name. */
#pragma once

#include "replay/harness/harness.h"

struct apiserver_flags {
    struct harness_options *options; /* which the flags fill in */
    const string_list *ignored;      /* flags, gates and plugins that the user lets pass */
    bool wants_help, wants_version;
    bool has_modes; /* of authorization */
    const char *certificate_folder, *etcd_prefix;
    struct buffer etcd_servers, runtime_config; /* comma-separated */

    /* What `options` point into. */
    struct buffer certificate, key, client_authority, static_tokens, signing_key, verifying_keys;
    struct buffer issuers, audiences, enabled_plugins, disabled_plugins;
};

/* Takes the next "--NAME=VALUE", "--NAME VALUE" or "--NAME" off `words`, as Go's pflag would. The
 * value of the last is "true". The caller frees `*name`, which is NULL after the last flag. */
bool flags_take(const string_list *words, size_t *next, char **name, const char **value,
                struct error *error);

/* `words` start with the program's name, and must outlive `self`. Set its first two members
 * beforehand, and free it even after a failure. */
bool apiserver_flags_read(struct apiserver_flags *self, const string_list *words,
                          struct error *error);
void apiserver_flags_free(struct apiserver_flags *self);

/* Serves the group versions that --runtime-config turns on, and not those that it turns off. */
bool apiserver_flags_switch_apis(const struct apiserver_flags *self, struct catalog *catalog,
                                 struct error *error);

/* Appends a line for each flag that is honoured. */
void apiserver_flags_list(struct buffer *out);
