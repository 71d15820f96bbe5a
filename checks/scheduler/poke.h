/* Changes to nodes that make a scheduler look again. */
#pragma once

#include "fakeapi/fakeapi.h"

/* Sets a label on the node `name`, if that is there. The store's old version may be freed. */
void poke_label(struct fakeapi *api, const char *name, const char *label, const char *value);

/* Changes a node's label and raises its allocatable pod count by one. Between them those make every
 * known scheduler look again at the pods that it has refused. */
void poke_node(struct fakeapi *api, const char *name);
