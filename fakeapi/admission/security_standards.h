/* The Pod Security Standards: what each level forbids in each version. */
#pragma once

#include "common/json/tree.h"

enum security_level { LEVEL_PRIVILEGED, LEVEL_BASELINE, LEVEL_RESTRICTED };

/* `pod` is a pod or a template. `reasons` gains "REASON, REASON", and `details` the same with what
 * is wrong after each, in the words of kube-apiserver. Neither gains anything if the pod passes. */
void security_judge(tree *pod, enum security_level level, int minor, struct buffer *reasons,
                    struct buffer *details);
