/* Fills the store from manifests. Objects keep the UIDs, times and status that they are given. */
#pragma once

#include "fakeapi/fakeapi.h"

/* The namespaces, priority classes and Service that every cluster has. */
void load_bootstrap(struct fakeapi *api);

/* Files and folders of YAML or JSON, in any order. An error names its file and line, and each of
 * the warnings that the server gathers its file. */
bool load_paths(struct fakeapi *api, const string_list *paths, struct error *error);

/* What the user wants in each cluster. */
struct preload {
    string_list paths;
    string_list objects; /* JSON; they come after the files' */
};

/* `preload` may be NULL. */
bool load_preload(struct fakeapi *api, const struct preload *preload, struct error *error);

/* Creates one object, and its namespace if need be. */
bool load_object(struct fakeapi *api, struct text json, enum author author, struct error *error);

/* The same, or changes the object, as `kubectl apply --server-side --force-conflicts` does. */
bool load_apply(struct fakeapi *api, struct text json, enum author author, struct error *error);

/* Creates the namespace unless it exists. */
bool load_namespace(struct fakeapi *api, const char *name, struct error *error);
