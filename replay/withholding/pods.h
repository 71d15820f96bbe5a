/* Takes the recorded scheduler's decisions out of the events of pods, and follows the subject's. */
#pragma once

#include "replay/withholding/withholding.h"

/* The lives have been read. */
void pods_prepare(struct withholding *self);

/* As the `filter` of a withholder, for a pod. */
bool pods_filter(struct withholding *self, struct play *play);

/* Someone other than the tape has changed a pod. */
void pods_observe(struct withholding *self, const struct change *change);

void pods_free(struct withholding *self);
