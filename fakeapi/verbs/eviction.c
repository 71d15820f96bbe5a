/* The subresource "eviction": a deletion that a PodDisruptionBudget may refuse. */
#include "common/kube/pod.h"
#include "fakeapi/request/state.h"
#include "fakeapi/resources/pods.h"
#include "fakeapi/verbs/call.h"
#include "fakeapi/verbs/rest.h"

#define BUDGETS "poddisruptionbudgets.policy"

static object_list budgets_of(struct store *store, const struct object *pod)
{
    SCOPED(object_list_free)
    object_list all = store_list_in(store_collection(store, BUDGETS), pod->namespace);
    object_list covering = {0};
    VECTOR_EACH (budget, &all)
        if (selector_object_holds(json_get((*budget)->json, "spec.selector"), pod->labels))
            object_list_add(&covering, *budget);
    return covering;
}

static bool refuse(struct request *request, const struct object *budget, const char *why)
{
    status_fail(request, 429, "TooManyRequests",
                "Cannot evict pod as it would violate the pod's disruption budget.");
    AUTO_FREE char *cause = string_format("The disruption budget %s %s", budget->name, why);
    return status_add_cause(request, "DisruptionBudget", cause, "");
}

static void charge(struct request *request, const struct object *budget, long long left)
{
    AUTO_BUFFER patch = {0};
    struct short_string now = fakeapi_now(request->api);
    json_write(&patch, "{'status':{'disruptionsAllowed':%lld,'disruptedPods':{%s:%s}", left,
               request->name, now.text);
    if (!left)
        json_write(&patch,
                   ",'conditions':[{'type':'DisruptionAllowed','status':'False','reason':'"
                   "InsufficientPods',"
                   "'message':'','lastTransitionTime':%s,'observedGeneration':%lld}]",
                   now.text,
                   (long long)json_get_integer(budget->json, "status.observedGeneration", 0));
    buffer_add(&patch, "}}");
    const struct resource *budgets = catalog_find_word(&request->api->catalog, TEXT(BUDGETS));
    struct own_call call = {.author = AUTHOR_SERVER,
                            .method = "PATCH",
                            .resource = budgets,
                            .namespace = budget->namespace,
                            .name = budget->name,
                            .subresource = "status",
                            .body = buffer_text(&patch)};
    struct error ignored;
    fakeapi_call(request->api, call, &ignored);
}

static bool spend(struct request *request, const struct object *budget, const struct object *pod)
{
    enum { RETRY_SECONDS = 10 };
    struct text status = budget->status;
    long long allowed = json_get_integer(status, "disruptionsAllowed", 0);
    long long current = json_get_integer(status, "currentHealthy", 0);
    long long desired = json_get_integer(status, "desiredHealthy", 0);
    struct text ready = json_find(json_get(pod->json, "status.conditions"), "type", "Ready");
    /* A pod that is not ready counts for nothing, so a healthy application can spare it. */
    if (!text_is(json_get_word(ready, "status"), "True") &&
        ((desired > 0 && current >= desired) ||
         text_is(json_get_word(budget->json, "spec.unhealthyPodEvictionPolicy"), "AlwaysAllow")))
        return true;
    if (json_get_integer(status, "observedGeneration", 0) <
        json_get_integer(budget->metadata, "generation", 0)) {
        refuse(request, budget, "is still being processed by the server.");
        return status_retry_after(request, RETRY_SECONDS);
    }
    if (allowed <= 0)
        return refuse(request, budget,
                      AT("needs %lld healthy pods and has %lld currently", desired, current));
    if (!request_is_dry_run(request))
        charge(request, budget, allowed - 1);
    return true;
}

static bool check_budgets(struct request *request, const struct object *pod)
{
    if (pod_is_finished(pod->json) || object_is_terminating(pod) ||
        text_is(json_get_word(pod->json, "status.phase"), "Pending"))
        return true;
    SCOPED(object_list_free) object_list budgets = budgets_of(&request->api->store, pod);
    if (budgets.count > 1)
        return status_fail(request, 500, "",
                           "This pod has more than one PodDisruptionBudget, which the eviction "
                           "subresource does not support.");
    return !budgets.count || spend(request, budgets.items[0], pod);
}

static bool mark_disrupted(struct request *request, struct object *stored)
{
    if (request->api->catalog.minor < 26 || request_is_dry_run(request))
        return true;
    AUTO_TREE *pod = rest_read_object(request, stored);
    pod_set_condition(
        pod, fakeapi_now(request->api).text,
        tree_format("{'type':'DisruptionTarget','status':'True','reason':'EvictionByEvictionAPI',"
                    "'message':'Eviction API: evicting'}"));
    return rest_save(request, pod, stored, 200);
}

static bool check_eviction(struct write *write)
{
    struct request *request = write->request;
    if (string_equal(tree_string(write->admission.object, "metadata.name"), request->name))
        return true;
    return status_bad_request(request, "name in URL does not match name in Eviction object");
}

static bool commit_eviction(struct write *write)
{
    struct request *request = write->request;
    tree *eviction = write->admission.object;
    struct object *pod = request_object(request);
    if (!pod)
        return status_not_found(request);
    AUTO_TREE *options = tree_get(eviction, "deleteOptions")
                             ? tree_copy(tree_get(eviction, "deleteOptions"))
                             : tree_new_object();
    AUTO_BUFFER json = {0};
    tree_print(&json, options);
    if (!rest_check_deletable(request, pod, json_get(buffer_text(&json), "preconditions")) ||
        !check_budgets(request, pod) || !mark_disrupted(request, pod))
        return false;
    return rest_remove(request, request_object(request), buffer_text(&json)) &&
           status_success(request, 201, NULL);
}

bool rest_evict(struct request *request)
{
    static const struct write_steps steps = {.prepare = check_eviction, .commit = commit_eviction};
    return rest_submit(request, &steps);
}
