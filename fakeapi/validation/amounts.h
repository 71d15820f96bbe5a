/* Names and amounts of resources: in containers, quotas and limit ranges. */
#pragma once

#include "fakeapi/validation/validator.h"

part_check check_requirements, check_quota_scopes, check_limit;

word_problem problem_as_container_resource, problem_as_quota_resource;

/* It is not negative, and is whole if the resource is counted. */
void validate_amount(struct validator *self, const char *field, const char *resource, tree *amount);

/* Two maps of amounts, which are reported as "limits" and "requests". Either may be NULL. */
void validate_requirements(struct validator *self, tree *limits, tree *requests);

/* What a pod's containers need at once, of "requests" or "limits". `any` is set to one of their
 * amounts, or to NULL if none names the resource. */
quantity containers_total(tree *spec, const char *side, const char *resource, tree **any);

bool resource_is_huge_pages(const char *resource);
