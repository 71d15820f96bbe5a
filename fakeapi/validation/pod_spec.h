/* Rules that span a pod's spec, or a template's. */
#pragma once

#include "fakeapi/validation/validator.h"

part_check check_pod_spec, check_pod_template;

/* The annotations that mean something to the server. `holder` is a pod or a template, and `field`
 * is where they are reported. */
void validate_pod_annotations(struct validator *self, const char *field, tree *holder);

/* A new pod's or a template's annotations and fields must name the same security profiles. */
void validate_profiles(struct validator *self, tree *holder);

extern const char *const container_lists[3];

/* Each container of a pod's spec. `container##_list` points at the name of its list. */
#define CONTAINERS_EACH(container, spec)                                                           \
    ARRAY_EACH (container##_list, container_lists)                                                 \
        TREE_ELEMENTS (container, tree_get(spec, *container##_list))

#define APPARMOR_ANNOTATION "container.apparmor.security.beta.kubernetes.io/"
#define MIRROR_ANNOTATION "kubernetes.io/config.mirror"

enum { EPHEMERAL_SINCE = 23 }; /* older releases drop ephemeral containers */
