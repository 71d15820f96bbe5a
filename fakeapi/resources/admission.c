#include "fakeapi/resources/admission.h"

#include "fakeapi/request/state.h"

#define PRIORITY_CLASSES "priorityclasses.scheduling.k8s.io"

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
    struct status_details details = status_details_of(request, tree_string(pod, "metadata.name"));
    const char *name = tree_string(pod, "spec.priorityClassName");
    const struct object *named = store_find(store, PRIORITY_CLASSES, name);
    if ((request->is_internal && tree_get(pod, "spec.priority")) ||
        !fakeapi_runs_plugin(request->api, "Priority"))
        return true;
    if (*name && !named)
        return status_forbidden(request, details, "no PriorityClass with name %s was found", name);
    struct text class = named ? named->json : default_priority_class(store);
    long long value = json_get_integer(class, "value", 0);
    long long given = tree_integer(pod, "spec.priority", value);
    if (given != value)
        return status_forbidden(request, details,
                                "the integer value of priority (%lld) must not be provided in pod "
                                "spec; priority admission controller computed %lld from the given "
                                "PriorityClass name",
                                given, value);
    tree_set_integer(pod, "spec.priority", value);
    tree_set(pod, "spec.priorityClassName", tree_parse(json_get(class, "metadata.name")));
    if (request->api->catalog.minor >= 19) {
        struct text policy = json_get_word(class, "preemptionPolicy");
        struct field_path usual = field_path_format(
            "%.*s", TEXT_ARG(policy.size ? policy : TEXT("PreemptLowerPriority")));
        tree_default(pod, "spec.preemptionPolicy", tree_new_string(usual.text));
        if (!request->is_internal && !tree_is_among(pod, "spec.preemptionPolicy", usual.text))
            return status_forbidden(request, details,
                                    "preemptionPolicy must be that of the pod's PriorityClass, %s",
                                    usual.text);
    }
    return true;
}

static void fill_from(tree *container, const char *path, tree *defaults)
{
    if (tree_is_object(defaults))
        tree_set(container, path,
                 tree_get(container, path)
                     ? tree_merge_patch(tree_copy(defaults), tree_get(container, path))
                     : tree_copy(defaults));
}

/* Appends "RESOURCE, RESOURCE" to `filled`, for what the container takes from `defaults`. */
static void list_missing(struct buffer *filled, tree *given, tree *defaults)
{
    if (!tree_is_object(defaults))
        return;
    TREE_MEMBERS (name, amount, defaults) {
        if (amount && !tree_member(given, name)) {
            buffer_separate(filled, ", ");
            buffer_add(filled, name);
        }
    }
}

static void apply_limit(tree *container, const char *noun, tree *limit, struct buffer *notes)
{
    static const struct {
        const char *path, *source, *word;
    } sides[] = {{"resources.requests", "defaultRequest", "request"},
                 {"resources.limits", "default", "limit"}};
    ARRAY_EACH (side, sides) {
        AUTO_BUFFER filled = {0};
        list_missing(&filled, tree_get(container, side->path), tree_get(limit, side->source));
        if (!filled.size)
            continue;
        fill_from(container, side->path, tree_get(limit, side->source));
        buffer_separate(notes, "; ");
        buffer_printf(notes, "%s %s for %s %s", filled.data, side->word, noun,
                      tree_string(container, "name"));
    }
}

static void check_limit(tree *container, tree *limit, struct buffer *breaches)
{
    static const struct {
        const char *bound, *path, *extreme, *word;
        int side;
    } bounds[] = {{"min", "resources.requests", "minimum", "request", -1},
                  {"max", "resources.limits", "maximum", "limit", 1}};
    ARRAY_EACH (row, bounds) {
        if (!tree_is_object(tree_get(limit, row->bound)))
            continue;
        TREE_MEMBERS (name, bound, tree_get(limit, row->bound)) {
            tree *amount = tree_member(tree_get(container, row->path), name);
            if ((tree_quantity(amount) - tree_quantity(bound)) * row->side <= 0)
                continue;
            buffer_separate(breaches, ", ");
            buffer_printf(breaches, "%s %s usage per Container is %s, but %s is %s", row->extreme,
                          name, tree_string(bound, ""), row->word, tree_string(amount, ""));
        }
    }
}

/* Only limits of the type "Container" are applied. */
static bool apply_limit_ranges(struct request *request, tree *pod)
{
    static const struct {
        const char *path, *noun;
    } lists[] = {{"spec.containers", "container"}, {"spec.initContainers", "init container"}};
    if (!fakeapi_runs_plugin(request->api, "LimitRanger"))
        return true;
    SCOPED(object_list_free)
    object_list ranges =
        store_list_in(store_collection(&request->api->store, "limitranges"), request->namespace);
    AUTO_BUFFER notes = {0}, breaches = {0};
    VECTOR_EACH (range, &ranges) {
        AUTO_TREE *limit =
            tree_parse(json_find(json_get((*range)->json, "spec.limits"), "type", "Container"));
        ARRAY_EACH (list, lists) {
            TREE_ELEMENTS (container, tree_get(pod, list->path)) {
                apply_limit(container, list->noun, limit, &notes);
                check_limit(container, limit, &breaches);
            }
        }
    }
    AUTO_FREE char *note = string_format("LimitRanger plugin set: %s", buffer_string(&notes));
    if (notes.size)
        rules_set_entry(pod, "metadata.annotations", "kubernetes.io/limit-ranger", note);
    if (!breaches.size)
        return true;
    return status_forbidden(request, status_details_of(request, tree_string(pod, "metadata.name")),
                            "%s", breaches.data);
}

static bool apply_runtime_class(struct request *request, tree *pod)
{
    if (!fakeapi_runs_plugin(request->api, "RuntimeClass"))
        return true;
    const char *name = tree_string(pod, "spec.runtimeClassName");
    const struct object *stored =
        store_find(&request->api->store, "runtimeclasses.node.k8s.io", name);
    /* The real plugin asks its own server for a class that it lacks, and its client will not. */
    if (!*name && tree_get(pod, "spec.runtimeClassName"))
        return status_fail(request, 500, "", "resource name may not be empty");
    if (!stored && problem_as_segment(text_of(name)))
        return status_fail(request, 500, "", "invalid resource name \"%s\": [%s]", name,
                           problem_as_segment(text_of(name)));
    if (!stored)
        return !*name || status_forbidden(
                             request, status_details_of(request, tree_string(pod, "metadata.name")),
                             "pod rejected: RuntimeClass \"%s\" not found", name);
    AUTO_TREE *class = tree_parse(stored->json);
    struct status_details details = status_details_of(request, tree_string(pod, "metadata.name"));
    tree *overhead = tree_get(class, "overhead.podFixed"), *given = tree_get(pod, "spec.overhead");
    if (overhead && given && !tree_same(overhead, given))
        return status_forbidden(request, details,
                                "pod rejected: its overhead is not that of its RuntimeClass");
    TREE_EACH (entry, tree_get(class, "scheduling.nodeSelector")) {
        tree *wanted = tree_member(tree_get(pod, "spec.nodeSelector"), entry.member->key.data);
        if (wanted && !tree_same(wanted, entry.member->value))
            return status_forbidden(request, details,
                                    "its nodeSelector and its RuntimeClass differ on %s",
                                    entry.member->key.data);
    }
    fill_from(pod, "spec.overhead", overhead);
    fill_from(pod, "spec.nodeSelector", tree_get(class, "scheduling.nodeSelector"));
    TREE_ELEMENTS (toleration, tree_get(class, "scheduling.tolerations")) {
        bool is_new = true;
        TREE_ELEMENTS (own, tree_get(pod, "spec.tolerations"))
            is_new &= !tree_equal(own, toleration);
        if (is_new)
            tree_append(pod, "spec.tolerations", tree_copy(toleration));
    }
    return true;
}

bool admit_pod(struct request *request, tree *pod, tree *old)
{
    int minor = request->api->catalog.minor;
    if (minor >= 10 && fakeapi_runs_plugin(request->api, "DefaultTolerationSeconds")) {
        tolerate_for_a_while(pod, "node.kubernetes.io/not-ready");
        tolerate_for_a_while(pod, "node.kubernetes.io/unreachable");
    }
    if (old) {
        tree_default(pod, "spec.priority", tree_copy(tree_get(old, "spec.priority")));
        tree_default(pod, "spec.preemptionPolicy",
                     tree_copy(tree_get(old, "spec.preemptionPolicy")));
        return true;
    }
    return (minor < 11 || assign_priority(request, pod)) &&
           (request->is_internal ||
            (apply_limit_ranges(request, pod) && apply_runtime_class(request, pod)));
}

bool approve_pod(struct request *request, tree *pod, tree *old)
{
    enum { OVERHEAD_SINCE = 18 };
    if (old || request->is_internal || !tree_get(pod, "spec.overhead") ||
        request->api->catalog.minor < OVERHEAD_SINCE)
        return true;
    const struct object *class = store_find(&request->api->store, "runtimeclasses.node.k8s.io",
                                            tree_string(pod, "spec.runtimeClassName"));
    if (class && json_get(class->json, "overhead").size)
        return true;
    return status_forbidden(request, status_details_of(request, tree_string(pod, "metadata.name")),
                            "pod rejected: only a RuntimeClass may give it an overhead");
}

/* Names at `path` the newest class that has the annotation. */
static void default_class(struct request *request, tree *object, const char *path,
                          const char *collection, const char *annotation)
{
    bool is_storage = text_starts(text_of(collection), "storage");
    if (!fakeapi_runs_plugin(request->api,
                             is_storage ? "DefaultStorageClass" : "DefaultIngressClass"))
        return;
    SCOPED(object_list_free)
    object_list classes = store_list(store_collection(&request->api->store, collection));
    const struct object *chosen = NULL;
    VECTOR_EACH (class, &classes) {
        struct text said =
            json_member(json_get((*class)->metadata, "annotations"), text_of(annotation));
        if (text_is(said, "\"true\"") &&
            (!chosen || text_compare(json_get((*class)->metadata, "creationTimestamp"),
                                     json_get(chosen->metadata, "creationTimestamp")) > 0))
            chosen = *class;
    }
    if (chosen)
        tree_default(object, path, tree_new_string(chosen->name));
}

static void protect(const struct request *request, tree *object, const char *finalizer)
{
    if (request->api->catalog.minor >= 11 &&
        fakeapi_runs_plugin(request->api, "StorageObjectInUseProtection") &&
        !tree_find(tree_get(object, "metadata.finalizers"), "", finalizer))
        tree_append(object, "metadata.finalizers", tree_new_string(finalizer));
}

bool admit_claim(struct request *request, tree *claim, tree *old)
{
    if (old || request->is_internal)
        return true;
    if (!tree_member(tree_get(claim, "metadata.annotations"), CLASS_ANNOTATION))
        default_class(request, claim, "spec.storageClassName", "storageclasses.storage.k8s.io",
                      "storageclass.kubernetes.io/is-default-class");
    protect(request, claim, CLAIM_PROTECTION);
    return true;
}

bool admit_volume(struct request *request, tree *volume, tree *old)
{
    if (!old && !request->is_internal)
        protect(request, volume, VOLUME_PROTECTION);
    return true;
}

bool volume_prepare(struct request *request, tree *volume, tree *old)
{
    const char *path = "status.lastPhaseTransitionTime";
    if (!old)
        tree_default(volume, path, tree_new_string(fakeapi_now(request->api).text));
    else if (string_equal(tree_string(volume, "status.phase"), tree_string(old, "status.phase")))
        tree_default(volume, path, tree_copy(tree_get(old, path)));
    else
        tree_set_string(volume, path, fakeapi_now(request->api).text);
    return true;
}

bool admit_ingress(struct request *request, tree *ingress, tree *old)
{
    if (!old &&
        !tree_member(tree_get(ingress, "metadata.annotations"), "kubernetes.io/ingress.class"))
        default_class(request, ingress, "spec.ingressClassName", "ingressclasses.networking.k8s.io",
                      "ingressclass.kubernetes.io/is-default-class");
    return true;
}
