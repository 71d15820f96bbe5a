#include "fakeapi/resources/rules.h"
#include "fakeapi/resources/admission.h"
#include "fakeapi/resources/admission_policies.h"
#include "fakeapi/resources/cluster.h"
#include "fakeapi/resources/data.h"
#include "fakeapi/resources/definitions.h"
#include "fakeapi/resources/pods.h"
#include "fakeapi/resources/services.h"
#include "fakeapi/resources/volumes.h"
#include "fakeapi/resources/workloads.h"

enum {
    GENERATIONS = COUNTS_GENERATIONS,
    STRICT = NEEDS_VERSION_ON_UPDATE,
    ROLE = NAME_IS_FREE | CREATES_ON_UPDATE,
};

static const struct rules table[] = {
    {"pods", RETURNS_DELETED, pod_complete, pod_prepare, pod_check,
     .beyond_status = "spec,metadata.ownerReferences", .generations_since = 33,
     .grace_period = pod_grace_period, .admit = admit_pod},
    {"nodes", KEEPS_STATUS_ON_CREATE, node_complete, .check = node_check},
    {"namespaces", NAME_IS_LABEL, namespace_complete, namespace_prepare,
     .begin_deletion = namespace_begin_deletion},
    {"configmaps", .check = config_map_check},
    {"secrets", .complete = secret_complete, .check = secret_check, .immutable = "type"},
    {"jobs.batch", GENERATIONS | ORPHANS_BY_DEFAULT, job_complete, job_prepare, job_check,
     .immutable = "spec.selector,spec.completionMode"},
    {DEFINITIONS, GENERATIONS | STRICT | TAKES_ANY_FINALIZER, definition_complete,
     definition_prepare, definition_check, .immutable = "spec.group,spec.scope,spec.names.plural",
     .begin_deletion = definition_begin_deletion},
    {"endpoints", .flags = CREATES_ON_UPDATE},
    {"events", .flags = CREATES_ON_UPDATE | NAME_IS_FREE},
    {"limitranges", CREATES_ON_UPDATE, .complete = limit_range_complete,
     .prepare = limit_range_prepare},
    {"persistentvolumeclaims", RETURNS_DELETED, .admit = admit_claim, .check = claim_check},
    {"persistentvolumes", RETURNS_DELETED, .admit = admit_volume, .prepare = volume_prepare,
     .check = volume_check},
    {"podtemplates", .flags = GENERATIONS | RETURNS_DELETED},
    {"replicationcontrollers", GENERATIONS | ORPHANS_BY_DEFAULT, .complete = controller_complete,
     .check = workload_check},
    {"resourcequotas", RETURNS_DELETED, .idle = "enforce quotas", .plugin = "ResourceQuota"},
    {"serviceaccounts", .flags = RETURNS_DELETED},
    {"services", NAME_IS_LABEL | CREATES_ON_UPDATE | RETURNS_DELETED | ALLOCATES,
     .complete = service_complete, .prepare = service_prepare, .check = service_check},
    {"apiservices.apiregistration.k8s.io", STRICT | NAME_IS_FREE,
     .idle = "forward requests to other API servers"},
    {"certificatesigningrequests.certificates.k8s.io", .flags = NAME_IS_FREE},
    {"clusterrolebindings.rbac.authorization.k8s.io", ROLE, .immutable = "roleRef"},
    {"clusterroles.rbac.authorization.k8s.io", .flags = ROLE},
    {"clustertrustbundles.certificates.k8s.io", .flags = NAME_IS_FREE},
    {"controllerrevisions.apps", .immutable = "data"},
    {"cronjobs.batch", GENERATIONS, .check = cron_job_check},
    {"csidrivers.storage.k8s.io", .flags = STRICT | RETURNS_DELETED},
    {"csinodes.storage.k8s.io", .flags = STRICT | RETURNS_DELETED},
    {"csistoragecapacities.storage.k8s.io", .flags = STRICT},
    {"daemonsets.apps", GENERATIONS, daemon_set_complete, daemon_set_prepare,
     .check = workload_check, .immutable = "spec.selector"},
    {"deployments.apps", GENERATIONS, .also_counted = "metadata.annotations",
     .check = deployment_check, .immutable = "spec.selector",
     .beyond_status = "spec,metadata.labels"},
    {"deviceclasses.resource.k8s.io", .flags = GENERATIONS | RETURNS_DELETED},
    {"endpointslices.discovery.k8s.io", GENERATIONS, .immutable = "addressType",
     .also_counted = "metadata.labels"},
    {"flowschemas.flowcontrol.apiserver.k8s.io", .flags = GENERATIONS},
    {"ingressclasses.networking.k8s.io", .flags = GENERATIONS},
    {"ingresses.networking.k8s.io", GENERATIONS, .admit = admit_ingress},
    {"ipaddresses.networking.k8s.io", .flags = NAME_IS_FREE},
    {"leases.coordination.k8s.io", .flags = STRICT | CREATES_ON_UPDATE},
    {"mutatingadmissionpolicies.admissionregistration.k8s.io", GENERATIONS | STRICT,
     .idle = "run mutating CEL policies"},
    {"mutatingadmissionpolicybindings.admissionregistration.k8s.io", GENERATIONS | STRICT,
     .idle = "run mutating CEL policies"},
    {"mutatingwebhookconfigurations.admissionregistration.k8s.io", GENERATIONS | STRICT,
     .check = webhook_configuration_check},
    {"networkpolicies.networking.k8s.io", GENERATIONS, .complete = policy_complete},
    {"poddisruptionbudgets.policy", GENERATIONS | STRICT | NAME_IS_FREE, .check = budget_check},
    {"priorityclasses.scheduling.k8s.io", GENERATIONS, .check = priority_class_check},
    {"prioritylevelconfigurations.flowcontrol.apiserver.k8s.io", .flags = GENERATIONS},
    {"replicasets.apps", GENERATIONS, .check = workload_check, .immutable = "spec.selector"},
    {"resourceclaims.resource.k8s.io", .flags = RETURNS_DELETED},
    {"resourceclaimtemplates.resource.k8s.io", .flags = RETURNS_DELETED},
    {"resourceslices.resource.k8s.io", .flags = GENERATIONS | RETURNS_DELETED},
    {"rolebindings.rbac.authorization.k8s.io", ROLE, .immutable = "roleRef"},
    {"roles.rbac.authorization.k8s.io", .flags = ROLE},
    {"runtimeclasses.node.k8s.io", .flags = STRICT | CREATES_ON_UPDATE},
    {"statefulsets.apps", GENERATIONS, .check = stateful_set_check},
    {"storageclasses.storage.k8s.io", .flags = RETURNS_DELETED},
    {"validatingadmissionpolicies.admissionregistration.k8s.io", GENERATIONS | STRICT,
     .check = admission_policy_check},
    {"validatingadmissionpolicybindings.admissionregistration.k8s.io",
     .flags = GENERATIONS | STRICT},
    {"validatingwebhookconfigurations.admissionregistration.k8s.io", GENERATIONS | STRICT,
     .check = webhook_configuration_check},
    {"volumeattachments.storage.k8s.io", .flags = STRICT | RETURNS_DELETED},
    {"volumeattributesclasses.storage.k8s.io", .flags = RETURNS_DELETED},
};

struct rules rules_of(const struct request *request)
{
    if (!request->resource->type)
        return (struct rules){.flags = GENERATIONS | STRICT, .prepare = custom_prepare};
    struct rules rules = {0};
    ARRAY_EACH (row, table)
        if (string_equal(row->storage, request->resource->storage))
            rules = *row;
    if (rules.generations_since && request->api->catalog.minor >= rules.generations_since)
        rules.flags |= GENERATIONS;
    return rules;
}

const char *rules_out_of_reach(const struct request *request)
{
    if (!text_in_list(text_of(request->endpoint->subresource), "status,approval"))
        return request->resource->has_status ? "status" : "";
    const char *paths = rules_of(request).beyond_status;
    return paths ? paths : "spec";
}

static void validate_whole(struct validator *self, tree *object, tree *old)
{
    const struct resource *resource = self->request->resource;
    struct rules rules = rules_of(self->request);
    word_problem *name_problem = rules.flags & NAME_IS_FREE    ? problem_as_segment
                                 : rules.flags & NAME_IS_LABEL ? problem_as_label
                                                               : problem_as_subdomain;
    validate_metadata(self, object, old, name_problem,
                      !resource->type || rules.flags & TAKES_ANY_FINALIZER);
    if (!resource->type)
        validate_custom(self, object, old);
    else if (!string_equal(self->request->endpoint->subresource, "status"))
        validate_typed(self, resource->type, object);
    if (rules.check)
        rules.check(self, object, old);
    TEXT_EACH (name, text_of(old ? rules.immutable : NULL), ',') {
        AUTO_FREE char *path = text_copy(name);
        if (!json_object_equal(tree_get(object, path), tree_get(old, path)))
            field_invalid(self, path, tree_get(object, path), "field is immutable");
    }
}

static void excuse(cause_list *causes, const struct cause *known)
{
    for (size_t i = causes->count; i--;) {
        struct cause *cause = &causes->items[i];
        if (cause->problem == known->problem && string_equal(cause->field, known->field) &&
            string_equal(cause->detail, known->detail)) {
            free(cause->field);
            free(cause->detail);
            VECTOR_REMOVE(causes, i);
        }
    }
}

bool rules_validate(struct request *request, tree *object, tree *old)
{
    struct validator self = {.request = request};
    validate_whole(&self, object, old);
    if (old && self.causes.count) {
        SCOPED(validator_free) struct validator before = {.request = request};
        validate_whole(&before, old, old);
        VECTOR_EACH (known, &before.causes)
            excuse(&self.causes, known);
    }
    return validator_conclude(&self, rules_details(request, object));
}
