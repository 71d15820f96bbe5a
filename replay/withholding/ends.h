/* Plans when a managed pod ends in this run, and then ends it as its kubelet and its owner would.
 * None of these changes the store at once, so an observer may call them. */
#pragma once

#include "replay/withholding/withholding.h"

/* A pod that the subject is to place has arrived, or has lost its node. */
void ends_plan_waiting(struct played_pod *pod);

/* The pod, whose JSON that is, is on the node from `since` on. */
void ends_plan_placed(struct played_pod *pod, struct text json, struct text node,
                      nanoseconds since);

/* A client has just deleted it, and it has so long to stop. */
void ends_plan_deleted(struct played_pod *pod, nanoseconds grace);

/* Its owner will end it so, whatever was planned. */
void ends_plan_own(struct played_pod *pod, struct pod_end end);

/* Takes it out of the store now. This one does change the store. */
void ends_remove(struct played_pod *pod);
