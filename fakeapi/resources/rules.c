#include "fakeapi/resources/rules.h"
#include "fakeapi/resources/admission.h"
#include "fakeapi/resources/admission_policies.h"
#include "fakeapi/resources/cluster.h"
#include "fakeapi/resources/data.h"
#include "fakeapi/resources/definitions.h"
#include "fakeapi/resources/jobs.h"
#include "fakeapi/resources/pod_checks.h"
#include "fakeapi/resources/pods.h"
#include "fakeapi/resources/service_allocation.h"
#include "fakeapi/resources/services.h"
#include "fakeapi/resources/volumes.h"
#include "fakeapi/resources/workloads.h"
#include "fakeapi/validation/definition.h"

enum {
    GENERATIONS = COUNTS_GENERATIONS,
    STRICT = NEEDS_VERSION_ON_UPDATE,
    POLICY = GENERATIONS | STRICT | TAKES_ANY_FINALIZER,
    ROLE = NAME_IS_FREE | CREATES_ON_UPDATE,
};

static const struct rules table[] = {
    {"pods", RETURNS_DELETED, pod_complete, pod_prepare, pod_check,
     .beyond_status = "spec,metadata.ownerReferences", .generations_since = 33,
     .kept_status = "status.qosClass", .kept_status_since = 29, .grace_period = pod_grace_period,
     .admit = admit_pod, .approve = approve_pod},
    {"nodes", KEEPS_STATUS_ON_CREATE, node_complete, .check = node_check},
    {"namespaces", NAME_IS_LABEL, namespace_complete, namespace_prepare, namespace_check,
     .begin_deletion = namespace_begin_deletion},
    {"configmaps", .check = config_map_check},
    {"secrets", .complete = secret_complete, .check = secret_check, .immutable = "type"},
    {"jobs.batch", GENERATIONS | ORPHANS_BY_DEFAULT, job_complete, job_prepare, .check = job_check},
    {DEFINITIONS, GENERATIONS | STRICT | TAKES_ANY_FINALIZER, definition_complete,
     definition_prepare, validate_definition,
     .immutable = "spec.group,spec.scope,spec.names.plural,spec.names.kind",
     .begin_deletion = definition_begin_deletion},
    {"endpoints", .flags = CREATES_ON_UPDATE},
    {"events", CREATES_ON_UPDATE | NAME_IS_FREE, .check = event_check},
    {"limitranges", CREATES_ON_UPDATE, .complete = limit_range_complete,
     .prepare = limit_range_prepare},
    {"persistentvolumeclaims", RETURNS_DELETED, .admit = admit_claim, .prepare = claim_prepare,
     .check = claim_check, .approve = claim_approve},
    {"persistentvolumes", RETURNS_DELETED, .admit = admit_volume, .prepare = volume_prepare,
     .check = volume_check},
    {"podtemplates", GENERATIONS | RETURNS_DELETED, .complete = workload_complete},
    {"replicationcontrollers", GENERATIONS | ORPHANS_BY_DEFAULT, .complete = controller_complete,
     .check = workload_check},
    {"resourcequotas", RETURNS_DELETED, .check = quota_check, .idle = "enforce quotas",
     .plugin = "ResourceQuota"},
    {"serviceaccounts", .flags = RETURNS_DELETED},
    {"services",
     NAME_IS_LABEL | CREATES_ON_UPDATE | RETURNS_DELETED | ALLOCATES | STATUS_TAKES_ANY_FINALIZER,
     .complete = service_complete, .prepare = service_prepare, .check = service_check},
    {"apiservices.apiregistration.k8s.io", STRICT | NAME_IS_FREE,
     .idle = "forward requests to other API servers", .idle_with = "spec.service"},
    {"certificatesigningrequests.certificates.k8s.io", .flags = NAME_IS_FREE},
    {"clusterrolebindings.rbac.authorization.k8s.io", ROLE, .immutable = "roleRef"},
    {"clusterroles.rbac.authorization.k8s.io", .flags = ROLE},
    {"clustertrustbundles.certificates.k8s.io", .flags = NAME_IS_FREE},
    {"controllerrevisions.apps", .check = revision_check},
    {"cronjobs.batch", GENERATIONS | STATUS_TAKES_ANY_FINALIZER, workload_complete,
     .check = cron_job_check},
    {"csidrivers.storage.k8s.io", STRICT | RETURNS_DELETED, .prepare = csi_driver_prepare},
    {"csinodes.storage.k8s.io", STRICT | RETURNS_DELETED, .check = csi_node_check},
    {"csistoragecapacities.storage.k8s.io", .flags = STRICT},
    {"daemonsets.apps", GENERATIONS, daemon_set_complete, daemon_set_prepare,
     .check = workload_check},
    {"deployments.apps", GENERATIONS, workload_complete, .also_counted = "metadata.annotations",
     .check = deployment_check, .beyond_status = "spec,metadata.labels"},
    {"deviceclasses.resource.k8s.io", .flags = GENERATIONS | RETURNS_DELETED},
    {"endpointslices.discovery.k8s.io", GENERATIONS, .also_counted = "metadata.labels"},
    {"flowschemas.flowcontrol.apiserver.k8s.io", .flags = GENERATIONS},
    {"horizontalpodautoscalers.autoscaling", .complete = autoscaler_complete,
     .prepare = autoscaler_prepare},
    {"ingressclasses.networking.k8s.io", .flags = GENERATIONS},
    {"ingresses.networking.k8s.io", GENERATIONS, .admit = admit_ingress, .check = ingress_check},
    {"ipaddresses.networking.k8s.io", .flags = NAME_IS_FREE},
    {"leases.coordination.k8s.io", .flags = STRICT | CREATES_ON_UPDATE | TAKES_ANY_FINALIZER},
    {"mutatingadmissionpolicies.admissionregistration.k8s.io", POLICY,
     .idle = "run mutating CEL policies"},
    {"mutatingadmissionpolicybindings.admissionregistration.k8s.io", POLICY,
     .idle = "run mutating CEL policies"},
    {"mutatingwebhookconfigurations.admissionregistration.k8s.io", POLICY,
     .check = webhook_configuration_check},
    {"networkpolicies.networking.k8s.io", GENERATIONS, .complete = policy_complete},
    {"poddisruptionbudgets.policy",
     .flags = GENERATIONS | STRICT | NAME_IS_FREE | TAKES_ANY_FINALIZER},
    {"priorityclasses.scheduling.k8s.io", .prepare = priority_class_prepare,
     .check = priority_class_check},
    {"prioritylevelconfigurations.flowcontrol.apiserver.k8s.io", .flags = GENERATIONS},
    {"replicasets.apps", GENERATIONS, workload_complete, .check = workload_check},
    {"resourceclaims.resource.k8s.io", .flags = RETURNS_DELETED},
    {"resourceclaimtemplates.resource.k8s.io", .flags = RETURNS_DELETED},
    {"resourceslices.resource.k8s.io", .flags = GENERATIONS | RETURNS_DELETED},
    {"rolebindings.rbac.authorization.k8s.io", ROLE, .immutable = "roleRef"},
    {"roles.rbac.authorization.k8s.io", .flags = ROLE},
    {"runtimeclasses.node.k8s.io", .flags = STRICT | CREATES_ON_UPDATE | TAKES_ANY_FINALIZER},
    {"statefulsets.apps", GENERATIONS, workload_complete, .check = stateful_set_check},
    {"storageclasses.storage.k8s.io", .flags = RETURNS_DELETED},
    {"validatingadmissionpolicies.admissionregistration.k8s.io", POLICY,
     .check = admission_policy_check},
    {"validatingadmissionpolicybindings.admissionregistration.k8s.io", POLICY,
     .check = policy_binding_check},
    {"validatingwebhookconfigurations.admissionregistration.k8s.io", POLICY,
     .check = webhook_configuration_check},
    {"volumeattachments.storage.k8s.io", STRICT | RETURNS_DELETED,
     .beyond_status = "spec,metadata.labels,metadata.annotations,metadata.finalizers,"
                      "metadata.ownerReferences"},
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

static word_problem *name_problem(const struct request *request, struct rules rules, tree *old)
{
    /* These validate an update as they do a new object, `generateName` included. */
    static const char strict[] =
        "configmaps,controllerrevisions,csinodes,endpoints,endpointslices,ingressclasses,ingresses,"
        "jobs,limitranges,namespaces,networkpolicies,nodes,persistentvolumeclaims,"
        "persistentvolumes,"
        "pods,replicationcontrollers,runtimeclasses,secrets,serviceaccounts,storageclasses,"
        "volumeattachments";
    const struct resource *resource = request->resource;
    if (old && (rules_is_status(request) || !resource->type ||
                !text_in_list(text_of(resource->plural), strict)))
        return problem_as_segment;
    if (rules.flags & NAME_IS_FREE && !string_equal(resource->api_version, "events.k8s.io/v1"))
        return problem_as_segment;
    return rules.flags & NAME_IS_LABEL ? problem_as_label : problem_as_subdomain;
}

static void validate_whole(struct validator *self, tree *object, tree *old)
{
    const struct resource *resource = self->request->resource;
    struct rules rules = rules_of(self->request);
    bool is_status = rules_is_status(self->request);
    bool is_core_event = string_equal(resource->full_name, "events");
    validate_metadata(self, object, old, name_problem(self->request, rules, old),
                      !resource->type || is_core_event || rules.flags & TAKES_ANY_FINALIZER ||
                          (is_status && rules.flags & STATUS_TAKES_ANY_FINALIZER));
    if (!resource->type)
        validate_custom(self, object, old);
    else if (!is_status)
        validate_typed(self, resource->type, object);
    if (resource->type && (is_status || (!old && rules.flags & KEEPS_STATUS_ON_CREATE)))
        validate_member(self, resource->type, object, "status");
    if (rules.check)
        rules.check(self, object, old);
    TEXT_EACH (name, text_of(old ? rules.immutable : NULL), ',') {
        AUTO_FREE char *path = text_copy(name);
        if (!tree_equal(tree_get(object, path), tree_get(old, path)))
            field_invalid(self, path, tree_get(object, path), "field is immutable");
    }
}

/* Removing an element moves those after it, and is no change to them. */
static bool is_same_but_for_indexes(const char *a, const char *b)
{
    while (*a && *a == *b) {
        bool opens = *a == '[';
        a += 1 + (opens ? strspn(a + 1, "0123456789") : 0);
        b += 1 + (opens ? strspn(b + 1, "0123456789") : 0);
    }
    return *a == *b;
}

static void excuse(cause_list *causes, const struct cause *known)
{
    for (size_t i = causes->count; i--;) {
        struct cause *cause = &causes->items[i];
        if (cause->problem == known->problem &&
            is_same_but_for_indexes(cause->field, known->field) &&
            string_equal(cause->detail, known->detail)) {
            free(cause->field);
            free(cause->detail);
            VECTOR_REMOVE(causes, i);
        }
    }
}

static void drop_repeated_owners(struct request *request, tree *object)
{
    tree *owners = tree_get(object, "metadata.ownerReferences");
    if (tree_length(owners) < 2)
        return;
    WORD_SET(seen);
    tree *kept = tree_new_array();
    TREE_ELEMENTS (owner, owners) {
        AUTO_BUFFER json = {0};
        tree_print(&json, owner);
        if (!word_set_repeats(&seen, json.data))
            tree_push(kept, tree_retain(owner));
    }
    if (tree_length(kept) < tree_length(owners))
        request_warn(request, ".metadata.ownerReferences contains duplicate entries");
    tree_set(object, "metadata.ownerReferences", kept);
}

bool rules_validate(struct request *request, tree *object, tree *old)
{
    struct validator self = {.request = request, .old = old};
    drop_repeated_owners(request, object);
    validate_whole(&self, object, old);
    if (old && self.causes.count) {
        SCOPED(validator_free) struct validator before = {.request = request, .old = old};
        validate_whole(&before, old, old);
        VECTOR_EACH (known, &before.causes)
            excuse(&self.causes, known);
    }
    if (!validator_conclude(&self, rules_details(request, object)))
        return false;
    struct rules rules = rules_of(request);
    return !rules.approve || *request->endpoint->subresource || rules.approve(request, object, old);
}
