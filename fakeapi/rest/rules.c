#include "fakeapi/rest/rules.h"

#include "common/encoding.h"
#include "common/kube/names.h"
#include "fakeapi/fakeapi.h"

struct culprit rules_culprit(const struct request *request, tree *object)
{
    const struct resource *resource = request->resource;
    return (struct culprit){resource->group, resource->kind, tree_string(object, "metadata.name")};
}

void rules_default_spec(const struct request *request, tree *object, tree *defaults)
{
    const struct type *spec = type_field(request->resource->type, TEXT("spec"))->type;
    TREE_MEMBERS (key, value, defaults)
        if (type_field(spec, text_of(key)))
            tree_default(tree_get(object, "spec"), key, json_object_get(value));
}

static bool node_prepare(UNUSED struct request *request, tree *node, UNUSED tree *old)
{
    tree_default(node, "status.allocatable", tree_copy(tree_get(node, "status.capacity")));
    return true;
}

static bool namespace_prepare(struct request *request, tree *namespace, tree *old)
{
    if (request->api->catalog.minor >= 21) {
        tree_default(namespace, "metadata.labels", json_object_new_object());
        json_object_object_add(tree_get(namespace, "metadata.labels"),
                               "kubernetes.io/metadata.name",
                               tree_copy(tree_get(namespace, "metadata.name")));
    }
    if (!old && !tree_find(tree_get(namespace, "spec.finalizers"), "", "kubernetes"))
        tree_append(namespace, "spec.finalizers", json_object_new_string("kubernetes"));
    if (old && !string_equal(request->endpoint->subresource, "finalize"))
        tree_adopt(namespace, "spec", old);
    return true;
}

static bool namespace_begin_deletion(struct request *request, tree *namespace)
{
    const char *name = tree_string(namespace, "metadata.name");
    if (text_in_list(text_of(name), "default,kube-system,kube-public"))
        return status_forbidden(request, status_culprit(request, name),
                                "this namespace may not be deleted");
    tree_set(namespace, "metadata.deletionGracePeriodSeconds", NULL);
    tree_set_string(namespace, "status.phase", "Terminating");
    return true;
}

static bool secret_prepare(UNUSED struct request *request, tree *secret, UNUSED tree *old)
{
    tree *plain = tree_get(secret, "stringData");
    if (!plain)
        return true;
    tree_default(secret, "data", json_object_new_object());
    TREE_MEMBERS (key, value, plain) {
        AUTO_BUFFER encoded = {0};
        size_t size = (size_t)json_object_get_string_len(value);
        base64_encode(&encoded, (struct text){json_object_get_string(value), size});
        json_object_object_add(tree_get(secret, "data"), key, json_object_new_string(encoded.data));
    }
    tree_set(secret, "stringData", NULL);
    return true;
}

/* Which of these a Job gets depends on the others, so the table of defaults cannot say. */
static bool job_prepare(struct request *request, tree *job, tree *old)
{
    if (!tree_get(job, "spec.parallelism"))
        tree_default(job, "spec.completions", json_object_new_int(1));
    bool is_per_index = tree_get(job, "spec.backoffLimitPerIndex");
    AUTO_TREE *defaults = tree_format(
        "{'parallelism':1,'backoffLimit':%d,'completionMode':'NonIndexed','suspend':false,"
        "'podReplacementPolicy':%s}",
        is_per_index ? INT32_MAX : 6,
        tree_get(job, "spec.podFailurePolicy") ? "Failed" : "TerminatingOrFailed");
    rules_default_spec(request, job, defaults);
    /* This release's controller tracks a Job's pods by finalizers only if the server says so. */
    if (!old && request->api->catalog.minor == 25) {
        tree_default(job, "metadata.annotations", json_object_new_object());
        json_object_object_add(tree_get(job, "metadata.annotations"),
                               "batch.kubernetes.io/job-tracking", json_object_new_string(""));
    }
    if (old || json_object_get_boolean(tree_get(job, "spec.manualSelector")))
        return true;
    const char *uid = tree_string(job, "metadata.uid"), *name = tree_string(job, "metadata.name");
    bool has_prefixes = request->api->catalog.minor >= 27;
    AUTO_TREE *generated = tree_format(
        "{'selector':{'matchLabels':{%s:%s}},'template':{'metadata':{'labels':{'controller-uid':%s,"
        "'job-name':%s,%s:%s,%s:%s}}}}",
        has_prefixes ? "batch.kubernetes.io/controller-uid" : "controller-uid", uid, uid, name,
        has_prefixes ? "batch.kubernetes.io/controller-uid" : "controller-uid", uid,
        has_prefixes ? "batch.kubernetes.io/job-name" : "job-name", name);
    tree_set(job, "spec", tree_merge_patch(json_object_get(tree_get(job, "spec")), generated));
    if (has_prefixes)
        tree_default(job, "spec.manualSelector", json_object_new_boolean(false));
    tree_default(job, "metadata.labels", tree_copy(tree_get(job, "spec.template.metadata.labels")));
    return true;
}

enum {
    GENERATIONS = COUNTS_GENERATIONS,
    STRICT = NEEDS_VERSION_ON_UPDATE,
    ROLE = NAME_IS_FREE | CREATES_ON_UPDATE,
};

static const struct rules table[] = {
    {"pods", RETURNS_DELETED, .prepare = pod_prepare},
    {"nodes", KEEPS_STATUS_ON_CREATE, .prepare = node_prepare},
    {"namespaces", NAME_IS_LABEL, namespace_prepare, .begin_deletion = namespace_begin_deletion},
    {"secrets", .prepare = secret_prepare},
    {"jobs.batch", GENERATIONS | ORPHANS_BY_DEFAULT, .prepare = job_prepare},
    {DEFINITIONS, GENERATIONS | STRICT, definition_prepare, definition_begin_deletion,
     definition_follow_up},
    {"endpoints", .flags = CREATES_ON_UPDATE},
    {"events", .flags = CREATES_ON_UPDATE | NAME_IS_FREE},
    {"limitranges", .flags = CREATES_ON_UPDATE},
    {"persistentvolumeclaims", .flags = RETURNS_DELETED},
    {"persistentvolumes", .flags = RETURNS_DELETED},
    {"podtemplates", .flags = GENERATIONS | RETURNS_DELETED},
    {"replicationcontrollers", .flags = GENERATIONS | ORPHANS_BY_DEFAULT},
    {"resourcequotas", .flags = RETURNS_DELETED},
    {"serviceaccounts", .flags = RETURNS_DELETED},
    {"services", NAME_IS_LABEL | CREATES_ON_UPDATE | RETURNS_DELETED, .prepare = service_prepare},
    {"apiservices.apiregistration.k8s.io", .flags = STRICT | NAME_IS_FREE},
    {"certificatesigningrequests.certificates.k8s.io", .flags = NAME_IS_FREE},
    {"clusterrolebindings.rbac.authorization.k8s.io", .flags = ROLE},
    {"clusterroles.rbac.authorization.k8s.io", .flags = ROLE},
    {"cronjobs.batch", .flags = GENERATIONS},
    {"csidrivers.storage.k8s.io", .flags = STRICT | RETURNS_DELETED},
    {"csinodes.storage.k8s.io", .flags = STRICT | RETURNS_DELETED},
    {"csistoragecapacities.storage.k8s.io", .flags = STRICT},
    {"daemonsets.apps", .flags = GENERATIONS},
    {"deployments.apps", .flags = GENERATIONS},
    {"deviceclasses.resource.k8s.io", .flags = GENERATIONS | RETURNS_DELETED},
    {"endpointslices.discovery.k8s.io", .flags = GENERATIONS},
    {"flowschemas.flowcontrol.apiserver.k8s.io", .flags = GENERATIONS},
    {"ingressclasses.networking.k8s.io", .flags = GENERATIONS},
    {"ingresses.networking.k8s.io", .flags = GENERATIONS},
    {"ipaddresses.networking.k8s.io", .flags = NAME_IS_FREE},
    {"leases.coordination.k8s.io", .flags = STRICT | CREATES_ON_UPDATE},
    {"mutatingwebhookconfigurations.admissionregistration.k8s.io", .flags = GENERATIONS | STRICT},
    {"networkpolicies.networking.k8s.io", .flags = GENERATIONS},
    {"poddisruptionbudgets.policy", .flags = GENERATIONS | STRICT | NAME_IS_FREE},
    {"priorityclasses.scheduling.k8s.io", .flags = GENERATIONS},
    {"prioritylevelconfigurations.flowcontrol.apiserver.k8s.io", .flags = GENERATIONS},
    {"replicasets.apps", .flags = GENERATIONS},
    {"resourceclaims.resource.k8s.io", .flags = RETURNS_DELETED},
    {"resourceclaimtemplates.resource.k8s.io", .flags = RETURNS_DELETED},
    {"resourceslices.resource.k8s.io", .flags = GENERATIONS | RETURNS_DELETED},
    {"rolebindings.rbac.authorization.k8s.io", .flags = ROLE},
    {"roles.rbac.authorization.k8s.io", .flags = ROLE},
    {"runtimeclasses.node.k8s.io", .flags = STRICT | CREATES_ON_UPDATE},
    {"statefulsets.apps", .flags = GENERATIONS},
    {"storageclasses.storage.k8s.io", .flags = RETURNS_DELETED},
    {"validatingadmissionpolicies.admissionregistration.k8s.io", .flags = GENERATIONS | STRICT},
    {"validatingadmissionpolicybindings.admissionregistration.k8s.io",
     .flags = GENERATIONS | STRICT},
    {"validatingwebhookconfigurations.admissionregistration.k8s.io", .flags = GENERATIONS | STRICT},
    {"volumeattachments.storage.k8s.io", .flags = STRICT | RETURNS_DELETED},
    {"volumeattributesclasses.storage.k8s.io", .flags = RETURNS_DELETED},
};

struct rules rules_of(const struct request *request)
{
    struct rules rules = {.flags = request->resource->type ? 0 : GENERATIONS | STRICT};
    ARRAY_EACH (row, table)
        if (string_equal(row->storage, request->resource->storage))
            rules = *row;
    if (rules.prepare == pod_prepare && request->api->catalog.minor >= 33)
        rules.flags |= GENERATIONS;
    return rules;
}

static const char *name_problem(struct text name, unsigned flags)
{
    if (flags & NAME_IS_FREE)
        return text_in_list(name, ".,..") || text_contains(name, "/") || text_contains(name, "%")
                   ? "may not be '.' or '..', nor contain '/' or '%'"
                   : NULL;
    if (flags & NAME_IS_LABEL)
        return name.size > 63 || !name_is_dns_label(name)
                   ? "a lowercase RFC 1123 label has at most 63 letters, digits and inner '-'"
                   : NULL;
    return name.size > 253 || !name_is_dns_subdomain(name)
               ? "a lowercase RFC 1123 subdomain has at most 253 letters, digits, inner '-' and '.'"
               : NULL;
}

static bool check_labels(struct request *request, struct culprit culprit, tree *labels)
{
    if (!tree_is_object(labels))
        return true;
    TREE_MEMBERS (key, value, labels) {
        bool is_key_valid = name_is_label_key(text_of(key));
        if (!is_key_valid || !name_is_label_value(text_of(tree_string(value, ""))))
            return status_invalid(request, culprit, FIELD_INVALID, "metadata.labels",
                                  "\"%s\": it may have at most 63 letters, digits, and inner '-', "
                                  "'_' or '.'",
                                  is_key_valid ? tree_string(value, "") : key);
    }
    return true;
}

static bool check_owners(struct request *request, struct culprit culprit, tree *owners)
{
    static const char *const required[] = {"apiVersion", "kind", "name", "uid"};
    int controllers = 0;
    TREE_ELEMENTS (owner, owners) {
        controllers += json_object_get_boolean(tree_get(owner, "controller"));
        ARRAY_EACH (key, required) {
            AUTO_FREE char *field = string_format("metadata.ownerReferences.%s", *key);
            if (!*tree_string(owner, *key))
                return status_invalid(request, culprit, FIELD_INVALID, field,
                                      "\"\": must not be empty");
        }
    }
    return controllers < 2 ||
           status_invalid(request, culprit, FIELD_INVALID, "metadata.ownerReferences",
                          "Only one reference can have Controller set to true");
}

bool rules_check_metadata(struct request *request, tree *object)
{
    struct culprit culprit = rules_culprit(request, object);
    const char *problem = name_problem(text_of(culprit.name), rules_of(request).flags);
    if (!*culprit.name)
        return status_invalid(request, culprit, FIELD_REQUIRED, "metadata.name",
                              "name or generateName is required");
    /* A name from a tape has passed its own cluster's rules. */
    if (problem && request_is(request, "create"))
        return status_invalid(request, culprit, FIELD_INVALID, "metadata.name", "\"%s\": %s",
                              culprit.name, problem);
    return check_labels(request, culprit, tree_get(object, "metadata.labels")) &&
           check_owners(request, culprit, tree_get(object, "metadata.ownerReferences"));
}

bool rules_check_namespace(struct request *request, const char *name)
{
    const char *where = request->namespace;
    if (!*where)
        return true;
    const struct object *namespace = store_find(&request->api->store, "namespaces", where);
    if (!namespace)
        return status_missing(request, (struct culprit){"", "namespaces", where});
    if (!object_is_terminating(namespace) || !request->stream)
        return true;
    AUTO_FREE char *cause = string_format("namespace %s is being terminated", where);
    status_forbidden(request, status_culprit(request, name),
                     "unable to create new content in namespace %s because it is being terminated",
                     where);
    return status_add_cause(request, "NamespaceTerminating", cause, "metadata.namespace");
}
