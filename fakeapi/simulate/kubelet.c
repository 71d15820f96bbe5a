/* A kubelet for every node. Its containers start at once, and then take the course that
 * fakeapi/simulate/course.h gives them. */
#include "common/kube/pod.h"
#include "fakeapi/resources/pods.h"
#include "fakeapi/simulate/course.h"
#include "fakeapi/simulate/simulators.h"
#include "fakeapi/store/object_index.h"

enum { LEASE_SECONDS = 40, RENEWAL_SECONDS = 10 };

static struct text node_name(const struct object *pod)
{
    return object_is(pod, "pods") ? json_get_word(pod->json, "spec.nodeName") : NO_TEXT;
}

static bool is_running(const struct object *pod)
{
    return text_is(json_get_word(pod->json, "status.phase"), "Running");
}

/* The caller frees it. */
static char *usage_key(struct text node, struct text resource)
{
    return string_format("%.*s %.*s", TEXT_ARG(node), TEXT_ARG(resource));
}

/* `sign` is 1 or -1. */
static void count_requests(struct simulation *self, const struct object *pod, int sign)
{
    AUTO_AMOUNTS requests = pod_requests(pod->json);
    VECTOR_EACH (request, &requests) {
        AUTO_FREE char *key = usage_key(node_name(pod), request->name);
        struct map_entry *slot = map_slot(&self->used, text_of(key));
        if (!slot->value)
            slot->value = NEW(quantity);
        quantity *used = slot->value;
        *used += sign * request->value;
        if (!*used)
            free(map_remove(&self->used, text_of(key)));
    }
}

static void note(struct simulation *self, struct object *before, struct object *after)
{
    if (node_name(before).size) {
        index_remove(&self->pods, node_name(before), before);
        index_remove(&self->timed, node_name(before), before);
        if (is_running(before))
            count_requests(self, before, -1);
    }
    if (node_name(after).size) {
        index_put(&self->pods, node_name(after), after);
        if (is_running(after))
            count_requests(self, after, 1);
        if (is_running(after) && course_depends_on_time(after))
            index_put(&self->timed, node_name(after), after);
    }
    if (before || !object_is(after, "nodes"))
        return;
    SCOPED(object_list_free) object_list waiting = index_list(&self->pods, text_of(after->name));
    VECTOR_EACH (pod, &waiting)
        simulation_visit(self, *pod);
}

/* Fails the pod if the node lacks room for it beside those that run there. */
static bool admit(struct simulation *self, const struct object *node, const struct object *pod,
                  tree *changed)
{
    AUTO_AMOUNTS wanted = pod_requests(pod->json);
    struct text room = node_allocatable(node->json);
    VECTOR_EACH (request, &wanted) {
        AUTO_FREE char *key = usage_key(text_of(node->name), request->name);
        const quantity *used = map_get(&self->used, text_of(key));
        quantity taken = used ? *used : 0,
                 capacity = quantity_from_json(json_member(room, request->name));
        /* A node that was written by hand may not say what it holds. */
        if (!request->value || taken + request->value <= capacity ||
            (!json_member(room, request->name).size && !text_contains(request->name, "/")))
            continue;
        quantity unit = text_is(request->name, "cpu") ? QUANTITY_ONE / 1000 : QUANTITY_ONE;
        tree_set_string(changed, "status.phase", "Failed");
        tree_set_string(changed, "status.reason", AT("OutOf%.*s", TEXT_ARG(request->name)));
        tree_set_string(changed, "status.message",
                        AT("Pod was rejected: Node didn't have enough resource: %.*s, requested: "
                           "%lld, used: %lld, capacity: %lld",
                           TEXT_ARG(request->name), (long long)(request->value / unit),
                           (long long)(taken / unit), (long long)(capacity / unit)));
        return false;
    }
    return true;
}

/* New. A container keeps the status that it has, which a test may have set, until its image
 * changes. */
static tree *container_status(tree *container, tree *earlier, enum course course, const char *now)
{
    bool runs = course_runs(course), has_failed = course_has_failed(course);
    const char *image = tree_string(container, "image");
    if (string_equal(tree_string(earlier, "image"), image) &&
        (runs || tree_get(earlier, "state.terminated"))) {
        tree *kept = tree_copy(earlier);
        if (course == COURSE_UNREADY)
            tree_set(kept, "ready", tree_new_bool(false));
        return kept;
    }
    const char *began = tree_string(earlier, "state.running.startedAt");
    tree *status = tree_format(
        "{'name':%s,'image':%s,'imageID':%s,'restartCount':%lld,'ready':%.*s,'started':%.*s}",
        tree_string(container, "name"), image, image,
        (long long)(int32_t)tree_integer(earlier, "restartCount", 0) + (earlier && runs),
        TEXT_ARG(json_truth(course == COURSE_READY)), TEXT_ARG(json_truth(runs)));
    tree_set(status, "state",
             runs ? tree_format("{'running':{'startedAt':%s}}", now)
                  : tree_format("{'terminated':{'exitCode':%d,'reason':%s,'startedAt':%s,'"
                                "finishedAt':%s}}",
                                has_failed ? 1 : 0, has_failed ? "Error" : "Completed",
                                *began ? began : now, now));
    return status;
}

static void report_containers(tree *pod, enum course course, const char *now)
{
    static const char *const lists[][2] = {
        {"spec.initContainers", "status.initContainerStatuses"},
        {"spec.containers", "status.containerStatuses"},
        {"spec.ephemeralContainers", "status.ephemeralContainerStatuses"}};
    ARRAY_EACH (list, lists) {
        AUTO_TREE *earlier = tree_retain(tree_get(pod, (*list)[1]));
        TREE_FINDER(statuses, earlier, "name");
        tree_set(pod, (*list)[1], NULL);
        TREE_ELEMENTS (container, tree_get(pod, (*list)[0])) {
            bool lasts =
                list != lists || string_equal(tree_string(container, "restartPolicy"), "Always");
            tree *before = tree_finder_get(&statuses, tree_string(container, "name"));
            tree_append(
                pod, (*list)[1],
                container_status(container, before, lasts ? course : COURSE_SUCCEEDED, now));
        }
    }
}

static void report_condition(tree *pod, const char *type, bool holds, const char *reason,
                             const char *now)
{
    tree *condition =
        tree_format("{'type':%s,'status':%s,'lastProbeTime':null}", type, holds ? "True" : "False");
    if (!holds)
        tree_set_string(condition, "reason", reason);
    pod_set_condition(pod, now, condition);
}

static void report(tree *pod, enum course course, const char *now)
{
    bool runs = course_runs(course), has_failed = course_has_failed(course);
    report_containers(pod, course, now);
    bool containers_ready = runs, gates_open = true;
    TREE_ELEMENTS (status, tree_get(pod, "status.containerStatuses"))
        containers_ready &= tree_as_bool(tree_get(status, "ready"));
    TREE_ELEMENTS (gate, tree_get(pod, "spec.readinessGates")) {
        tree *condition = tree_find(tree_get(pod, "status.conditions"), "type",
                                    tree_string(gate, "conditionType"));
        gates_open &= string_equal(tree_string(condition, "status"), "True");
    }
    const char *reason = has_failed         ? "PodFailed"
                         : !runs            ? "PodCompleted"
                         : containers_ready ? "ReadinessGatesNotReady"
                                            : "ContainersNotReady";
    report_condition(pod, "Initialized", true, "", now);
    report_condition(pod, "Ready", containers_ready && gates_open, reason, now);
    report_condition(pod, "ContainersReady", containers_ready, reason, now);
    report_condition(pod, "PodScheduled", true, "", now);
    tree_set_string(pod, "status.phase", runs ? "Running" : has_failed ? "Failed" : "Succeeded");
    course_explain(course, pod);
    tree_default(pod, "status.startTime", tree_new_string(now));
}

static void give_addresses(struct simulation *self, const struct object *node, tree *pod)
{
    struct text internal =
        json_find(json_get(node->json, "status.addresses"), "type", "InternalIP");
    tree_default(pod, "status.hostIP", tree_parse(json_get(internal, "address")));
    if (tree_as_bool(tree_get(pod, "spec.hostNetwork")))
        tree_default(pod, "status.podIP", tree_copy(tree_get(pod, "status.hostIP")));
    if (tree_get(pod, "status.podIP"))
        return;
    uint32_t number = ++self->addresses_given;
    tree_set_string(
        pod, "status.podIP",
        AT("10.%u.%u.%u", 128 + (number >> 16 & 0x7f), number >> 8 & 0xff, number & 0xff));
}

static void visit_pod(struct simulation *self, const struct object *pod)
{
    AUTO_FREE char *name = text_copy(node_name(pod));
    const struct object *node = store_find(&self->api->store, "nodes", name);
    bool is_going = object_is_terminating(pod);
    if (!node)
        return;
    if (pod_is_finished(pod->json)) {
        if (json_get_integer(pod->metadata, "deletionGracePeriodSeconds", 0))
            simulation_delete(self, pod, "{\"gracePeriodSeconds\":0}");
        return;
    }
    AUTO_TREE *changed = tree_parse(pod->json);
    if (is_going || is_running(pod) || admit(self, node, pod, changed)) {
        give_addresses(self, node, changed);
        report(changed, is_going ? COURSE_SUCCEEDED : course_of(pod, clock_wall(self->api->clock)),
               fakeapi_now(self->api).text);
    }
    simulation_put(self, pod, "status", changed);
}

static void renew_lease(struct simulation *self, const struct object *node)
{
    AUTO_FREE char *key = string_format("kube-node-lease/%s", node->name);
    const struct object *lease = store_find(&self->api->store, "leases.coordination.k8s.io", key);
    nanoseconds now = clock_wall(self->api->clock), renewed;
    if (!lease) {
        simulation_create(self,
                          "{'apiVersion':'coordination.k8s.io/"
                          "v1','kind':'Lease','metadata':{'name':%s,'namespace':"
                          "'kube-node-lease','ownerReferences':[{'apiVersion':'v1','kind':'Node','"
                          "name':%s,'uid':'%.*s'}]},"
                          "'spec':{'holderIdentity':%s,'leaseDurationSeconds':%d,'renewTime':%s}}",
                          node->name, node->name, TEXT_ARG(node->uid), node->name, LEASE_SECONDS,
                          time_format(now, 6).text);
    } else if (!time_parse(json_get_word(lease->json, "spec.renewTime"), &renewed) ||
               now - renewed >= RENEWAL_SECONDS * SECOND) {
        AUTO_TREE *changed = tree_parse(lease->json);
        tree_set_string(changed, "spec.renewTime", time_format(now, 6).text);
        simulation_put(self, lease, NULL, changed);
    }
}

/* A node that says it is not ready stays so, for tests of that. */
static void visit_node(struct simulation *self, const struct object *node)
{
    renew_lease(self, node);
    if (json_find(json_get(node->json, "status.conditions"), "type", "Ready").size)
        return;
    struct short_string now = fakeapi_now(self->api);
    AUTO_TREE *changed = tree_parse(node->json);
    tree_append(
        changed, "status.conditions",
        tree_format(
            "{'type':'Ready','status':'True','reason':'KubeletReady','lastHeartbeatTime':%s,"
            "'lastTransitionTime':%s}",
            now.text, now.text));
    simulation_put(self, node, "status", changed);
}

static void visit(struct simulation *self, struct object *object)
{
    if (node_name(object).size)
        visit_pod(self, object);
    else if (object_is(object, "nodes"))
        visit_node(self, object);
}

static void tick(struct simulation *self)
{
    SCOPED(object_list_free)
    object_list nodes = store_list(store_collection(&self->api->store, "nodes"));
    VECTOR_EACH (node, &nodes)
        renew_lease(self, *node);
    MAP_EACH (entry, &self->timed)
        if (course_of(entry->value, clock_wall(self->api->clock)) != COURSE_READY)
            simulation_visit(self, entry->value);
}

const struct simulator kubelet_simulator = {note, visit, tick};
