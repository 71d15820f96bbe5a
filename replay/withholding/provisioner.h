/* Stands in for the recorded cluster's provisioners and its volume controller, for the claims whose
 * node or volume the subject chooses. It learns from the tape how they would have behaved. */
#pragma once

#include "common/json/tree.h"
#include "fakeapi/fakeapi.h"
#include "tape/timeline.h"

#define VOLUME_CLAIMS "persistentvolumeclaims"
#define VOLUMES "persistentvolumes"
#define SELECTED_NODE "volume.kubernetes.io/selected-node"
#define BIND_COMPLETED "pv.kubernetes.io/bind-completed"
#define BOUND_BY_CONTROLLER "pv.kubernetes.io/bound-by-controller"

/* The node that a scheduler has chosen for the claim, or an absent text. */
struct text selected_node(struct text claim);

/* NULL removes the annotation. */
void annotation_set(tree *object, const char *key, tree *taken);

struct provisioner;

struct provisioner *provisioner_new(struct fakeapi *api);
void provisioner_free(struct provisioner *provisioner);

/* Takes each event of the tape's first reading. */
void provisioner_survey(struct provisioner *provisioner, const struct timeline_event *event,
                        nanoseconds time);

/* Whether the claim gets no volume until a scheduler has decided, and none has. */
bool provisioner_waits_for_scheduler(const struct provisioner *provisioner,
                                     const struct object *claim);

/* How long its volume took on the tape; or else the last one of its class. */
nanoseconds provisioner_delay(const struct provisioner *provisioner, const struct object *claim);

/* Makes a volume that the claim's selected node can reach. The caller frees its name. */
char *provisioner_provision(struct provisioner *provisioner, const struct object *claim);

/* Binds the claim to the volume of that name, which is reserved for it. */
void provisioner_bind(struct provisioner *provisioner, const struct object *claim,
                      const char *name);

/* The volume's claim has gone. */
void provisioner_reclaim(struct provisioner *provisioner, const char *name);
