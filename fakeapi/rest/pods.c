/* What is special about pods: what admission adds, what may change, and binding. */
#include "common/kube/names.h"
#include "common/kube/pod.h"
#include "fakeapi/fakeapi.h"
#include "fakeapi/rest/rules.h"

#define PRIORITY_CLASSES "priorityclasses.scheduling.k8s.io"

static const char *const container_lists[] = {"spec.containers", "spec.initContainers"};

/* A limit stands for a missing request, and on the host's network a port is the host's. */
static void complete_container(tree *container, bool uses_host_network)
{
    tree *limits = tree_get(container, "resources.limits");
    if (tree_is_object(limits)) {
        tree *requests =
            tree_merge_patch(tree_copy(limits), tree_get(container, "resources.requests"));
        tree_set(container, "resources.requests", requests ? requests : tree_copy(limits));
    }
    if (uses_host_network)
        TREE_ELEMENTS (port, tree_get(container, "ports"))
            tree_default(port, "hostPort", tree_copy(tree_get(port, "containerPort")));
}

static void add_defaults(const struct request *request, tree *pod)
{
    bool uses_host_network = json_object_get_boolean(tree_get(pod, "spec.hostNetwork"));
    ARRAY_EACH (list, container_lists)
        TREE_ELEMENTS (container, tree_get(pod, *list))
            complete_container(container, uses_host_network);
    AUTO_TREE *defaults = tree_format("{'enableServiceLinks':true}");
    rules_default_spec(request, pod, defaults);
    tree_default(pod, "spec.serviceAccountName", tree_copy(tree_get(pod, "spec.serviceAccount")));
    tree_set(pod, "spec.serviceAccount", tree_copy(tree_get(pod, "spec.serviceAccountName")));
}

static void tolerate_for_a_while(tree *pod, const char *taint)
{
    TREE_ELEMENTS (toleration, tree_get(pod, "spec.tolerations")) {
        const char *key = tree_string(toleration, "key"),
                   *effect = tree_string(toleration, "effect");
        if ((!*key || string_equal(key, taint)) && (!*effect || string_equal(effect, "NoExecute")))
            return;
    }
    tree_append(pod, "spec.tolerations",
                tree_format("{'key':%s,'operator':'Exists','effect':'NoExecute',"
                            "'tolerationSeconds':300}",
                            taint));
}

static struct text default_priority_class(struct store *store)
{
    SCOPED(object_list_free)
    object_list classes = store_list(store_collection(store, PRIORITY_CLASSES));
    VECTOR_EACH (class, &classes)
        if (json_get_bool((*class)->json, "globalDefault"))
            return (*class)->json;
    return NO_TEXT;
}

static bool assign_priority(struct request *request, tree *pod)
{
    struct store *store = &request->api->store;
    struct culprit culprit = status_culprit(request, tree_string(pod, "metadata.name"));
    const char *name = tree_string(pod, "spec.priorityClassName");
    const struct object *named = store_find(store, PRIORITY_CLASSES, name);
    if (!request->stream && tree_get(pod, "spec.priority"))
        return true;
    if (*name && !named)
        return status_forbidden(request, culprit, "no PriorityClass with name %s was found", name);
    struct text class = named ? named->json : default_priority_class(store);
    long long value = json_get_integer(class, "value", 0);
    long long given = tree_integer(pod, "spec.priority", value);
    if (given != value)
        return status_forbidden(request, culprit,
                                "the integer value of priority (%lld) must not be provided in pod "
                                "spec; priority admission controller computed %lld from the given "
                                "PriorityClass name",
                                given, value);
    tree_set_integer(pod, "spec.priority", value);
    tree_set(pod, "spec.priorityClassName", tree_parse(json_get(class, "metadata.name")));
    if (request->api->catalog.minor >= 19) {
        tree_default(pod, "spec.preemptionPolicy", tree_parse(json_get(class, "preemptionPolicy")));
        tree_default(pod, "spec.preemptionPolicy", json_object_new_string("PreemptLowerPriority"));
    }
    return true;
}

static quantity amount_in(tree *holder, const char *side, const char *resource)
{
    quantity value;
    AUTO_FREE char *path = string_format("resources.%s.%s", side, resource);
    return quantity_parse(text_of(tree_string(holder, path)), &value, NULL) ? value : 0;
}

static void weigh(tree *holder, bool *asks_anything, bool *is_guaranteed)
{
    static const char *const resources[] = {"cpu", "memory"};
    ARRAY_EACH (resource, resources) {
        quantity requested = amount_in(holder, "requests", *resource);
        quantity limit = amount_in(holder, "limits", *resource);
        *asks_anything |= requested || limit;
        *is_guaranteed &= limit && requested == limit;
    }
}

static const char *quality_of_service(tree *pod)
{
    bool asks_anything = false, is_guaranteed = true;
    if (tree_get(pod, "spec.resources"))
        weigh(tree_get(pod, "spec"), &asks_anything, &is_guaranteed);
    else
        ARRAY_EACH (list, container_lists)
            TREE_ELEMENTS (container, tree_get(pod, *list))
                weigh(container, &asks_anything, &is_guaranteed);
    return !asks_anything ? "BestEffort" : is_guaranteed ? "Guaranteed" : "Burstable";
}

static bool check_containers(struct request *request, tree *pod)
{
    static const char *const required[] = {"name", "image"};
    struct culprit culprit = rules_culprit(request, pod);
    if (!tree_length(tree_get(pod, "spec.containers")))
        return status_invalid(request, culprit, FIELD_REQUIRED, "spec.containers", "%s", "");
    ARRAY_EACH (list, container_lists) {
        TREE_ELEMENTS (container, tree_get(pod, *list)) {
            ARRAY_EACH (key, required) {
                AUTO_FREE char *field = string_format("%s[%zu].%s", *list, container_index, *key);
                if (!*tree_string(container, *key))
                    return status_invalid(request, culprit, FIELD_REQUIRED, field, "%s", "");
            }
        }
    }
    return true;
}

/* A new tree of the spec without what an update may change. */
static tree *fixed_part(tree *pod, bool is_gated)
{
    tree *spec = tree_copy(tree_get(pod, "spec"));
    TEXT_EACH (name, TEXT("activeDeadlineSeconds,tolerations,schedulingGates"), ',') {
        AUTO_FREE char *key = text_copy(name);
        tree_set(spec, key, NULL);
    }
    if (is_gated) {
        tree_set(spec, "nodeSelector", NULL);
        tree_set(spec, "affinity", NULL);
    }
    ARRAY_EACH (list, container_lists)
        TREE_ELEMENTS (container, tree_get(spec, strchr(*list, '.') + 1))
            tree_set(container, "image", NULL);
    return spec;
}

static bool check_update(struct request *request, tree *pod, tree *old)
{
    add_defaults(request, old);
    tree_default(pod, "spec.priority", tree_copy(tree_get(old, "spec.priority")));
    tree_default(pod, "spec.preemptionPolicy", tree_copy(tree_get(old, "spec.preemptionPolicy")));
    bool is_gated = tree_length(tree_get(old, "spec.schedulingGates"));
    AUTO_TREE *before = fixed_part(old, is_gated);
    AUTO_TREE *after = fixed_part(pod, is_gated);
    return json_object_equal(before, after) ||
           status_invalid(request, rules_culprit(request, pod), FIELD_FORBIDDEN, "spec",
                          "pod updates may not change fields other than `spec.containers[*].image`,"
                          "`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,"
                          "`spec.tolerations`");
}

/* Its time of transition stays if its status does. */
static void set_scheduled(const struct request *request, tree *pod, tree *taken)
{
    tree *conditions = tree_get(pod, "status.conditions");
    tree *old = tree_find(conditions, "type", "PodScheduled");
    tree_set_string(taken, "type", "PodScheduled");
    tree_set_string(taken, "lastTransitionTime", rest_now(request).text);
    if (string_equal(tree_string(old, "status"), tree_string(taken, "status")))
        tree_adopt(taken, "lastTransitionTime", old);
    TREE_ELEMENTS (condition, conditions) {
        if (condition == old) {
            json_object_array_put_idx(conditions, condition_index, taken);
            return;
        }
    }
    tree_append(pod, "status.conditions", taken);
}

bool pod_prepare(struct request *request, tree *pod, tree *old)
{
    if (*request->endpoint->subresource)
        return true;
    add_defaults(request, pod);
    if (request->api->catalog.minor >= 10) {
        tolerate_for_a_while(pod, "node.kubernetes.io/not-ready");
        tolerate_for_a_while(pod, "node.kubernetes.io/unreachable");
    }
    if (old)
        return check_containers(request, pod) && check_update(request, pod, old);
    if (request->api->catalog.minor >= 11 && !assign_priority(request, pod))
        return false;
    tree_default(pod, "status.phase", json_object_new_string("Pending"));
    tree_default(pod, "status.qosClass", json_object_new_string(quality_of_service(pod)));
    if (tree_length(tree_get(pod, "spec.schedulingGates")))
        set_scheduled(request, pod,
                      tree_format("{'status':'False','reason':'SchedulingGated','message':"
                                  "'Scheduling is blocked due to non-empty scheduling gates'}"));
    return check_containers(request, pod);
}

int64_t pod_grace_period(const struct object *pod, int64_t asked)
{
    if (!json_get_word(pod->json, "spec.nodeName").size || pod_is_finished(pod->json))
        return 0;
    int64_t own = json_get_integer(pod->json, "spec.terminationGracePeriodSeconds", 0);
    return asked >= 0 ? asked : own < 0 ? 1 : MIN(own, INT32_MAX);
}

static bool check_bindable(struct request *request, tree *binding, tree *pod, const char *name)
{
    static const struct {
        const char *path, *field;
    } conditions[] = {{"metadata.uid", "UID"}, {"metadata.resourceVersion", "ResourceVersion"}};
    ARRAY_EACH (condition, conditions) {
        const char *wanted = tree_string(binding, condition->path);
        const char *actual = tree_string(pod, condition->path);
        /* Older servers bind whichever pod has the name. */
        if (*wanted && !string_equal(wanted, actual) && request->api->catalog.minor >= 23)
            return rest_precondition_failed(request, name, condition->field, wanted, actual);
    }
    struct culprit culprit = {"", "pods/binding", name};
    if (*tree_string(pod, "metadata.deletionTimestamp"))
        return status_conflict(request, culprit,
                               "pod %s is being deleted, cannot be assigned to a host", name);
    if (*tree_string(pod, "spec.nodeName"))
        return status_conflict(request, culprit, "pod %s is already assigned to node \"%s\"", name,
                               tree_string(pod, "spec.nodeName"));
    return !tree_length(tree_get(pod, "spec.schedulingGates")) ||
           status_conflict(request, culprit, "pod %s has non-empty .spec.schedulingGates", name);
}

bool rest_bind(struct request *request)
{
    AUTO_TREE *binding = rest_read_body(request);
    if (!binding)
        return false;
    const char *name = tree_string(binding, "metadata.name");
    if (*request->name && !string_equal(name, request->name))
        return status_bad_request(request, "name in URL does not match name in Binding object");
    if (!*tree_string(binding, "target.name"))
        return status_fail(request, 500, "", "target.name: Required value");
    /* The old resource "bindings" is the same thing by another path. */
    string_replace(&request->name, string_copy(name));
    request->resource = catalog_find(&request->api->catalog, TEXT("v1"), TEXT("pods"));
    request->endpoint = catalog_find(&request->api->catalog, TEXT("v1"), TEXT("pods/binding"));
    request->collection = store_collection(&request->api->store, "pods");
    struct object *stored = request_object(request);
    if (!stored)
        return status_not_found(request);
    AUTO_TREE *pod = rest_read_object(request, stored);
    if (!check_bindable(request, binding, pod, name))
        return false;
    tree_set(pod, "spec.nodeName", tree_copy(tree_get(binding, "target.name")));
    tree *annotations = tree_get(binding, "metadata.annotations");
    if (annotations)
        tree_set(pod, "metadata.annotations",
                 tree_merge_patch(tree_copy(tree_get(pod, "metadata.annotations")), annotations));
    set_scheduled(request, pod, tree_format("{'status':'True'}"));
    return rest_save(request, pod, stored, 201) && status_success(request, 201, NULL);
}
