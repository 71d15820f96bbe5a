/* Works out who ended a pod.
 *
 * From 1.26 a pod's condition DisruptionTarget says so. Where nothing is said, the cause is read
 * from what happened to its node at that moment. */
#pragma once

#include "tape/lives/nodes.h"

/* What a pod's status says of an end that is on its way. */
struct notice {
    bool is_given;
    bool is_eviction;      /* through the API, which a drain uses, and others too */
    enum ender ending;     /* if it is no eviction */
    struct text preemptor; /* inside the pod; or absent */
};
struct notice ending_notice(struct text pod, struct text status);

/* The end of a bound pod has just begun. */
void ending_attribute(struct life *life, struct text pod, struct notice notice);

/* A pod that could not be scheduled has just been nominated to the node. */
void ending_note_nomination(struct node_life *node, const struct life *nominee, nanoseconds time);

/* The node has just been deleted, and has seen that. */
void ending_note_loss(struct node_life *node, nanoseconds time);
