/* Kubernetes' rules for names, and how objects are referred to. */
#pragma once

#include "common/json/scan.h"

/* How the name of each of kubetape's own small objects starts. */
#define CANARY_NAME "kubetape-canary"

/* The taints by which the cluster autoscaler and Karpenter close a node before they drain it. */
#define DRAIN_NOTICES                                                                              \
    "ToBeDeletedByClusterAutoscaler,karpenter.sh/disrupted,karpenter.sh/disruption"

/* RFC 1123, in lower case, of any length. */
bool name_is_dns_label(struct text name);
bool name_is_dns_subdomain(struct text name);

bool name_is_label_key(struct text key);
bool name_is_label_value(struct text value);

/* "apps" and "v1" of "apps/v1". The group of "v1" is empty. */
struct text name_group(struct text api_version);
struct text name_version(struct text api_version);

/* The stem, cut to fit a label, and five letters from the sequence. The caller frees it. */
char *name_generate(const char *stem, uint64_t *random);

/* "NAMESPACE/NAME", or "NAME" for what has no namespace. The caller frees these. */
char *name_key(const char *namespace, const char *name);
char *name_key_of(struct text object);

/* Appends "/api/v1" or "/apis/GROUP/VERSION", then the namespace if there is one, and `plural`. */
void name_collection_path(struct buffer *out, struct text api_version, struct text namespace,
                          struct text plural);
