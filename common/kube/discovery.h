/* Asks a server which resources it can list and watch. */
#pragma once

#include "common/kube/client.h"

struct discovered {
    char *api_version;
    char *entry; /* the JSON of its APIResource */
};

/* "deployments.apps". The caller frees it. */
char *discovered_name(struct discovered resource);

/* Whether a comma-separated list has its full name, its plural, its kind or a short name. */
bool discovered_is_among(struct discovered resource, struct text words);

/* Valid during the callback. */
struct discovery {
    const char *problem; /* NULL unless the server as a whole failed */
    /* Each resource once, in the most preferred version that has it; the core group first. */
    VECTOR(struct discovered) resources;
    string_list broken; /* "GROUP/VERSION: why", for each that did not answer */
};

typedef void discovery_done(void *context, const struct discovery *discovery);

/* Freed once `done` has been called. `client` is borrowed until then. */
struct discovery_run;
struct discovery_run *discovery_start(struct api_client *client, discovery_done *done,
                                      void *context);

/* Once the core group has answered, a group counts as broken if it is silent for this long after
 * the latest answer of any other. */
void discovery_set_timeout(struct discovery_run *run, nanoseconds timeout);

void discovery_cancel(struct discovery_run *run);
