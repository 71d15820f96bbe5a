#include "tape/commands/import/audit_requests.h"

#include "common/kube/pod.h"
#include "common/kube/selector.h"
#include "fakeapi/codec/normalise.h"
#include "fakeapi/codec/patch.h"
#include "fakeapi/resources/data.h"
#include "fakeapi/resources/definitions.h"
#include "fakeapi/resources/pods.h"

#include <assert.h>

/* What only the server writes. */
#define SERVER_PATHS                                                                               \
    "apiVersion,kind,metadata.name,metadata.namespace,metadata.uid,metadata.resourceVersion,"      \
    "metadata.creationTimestamp,metadata.generation,metadata.managedFields,"                       \
    "metadata.deletionTimestamp,metadata.deletionGracePeriodSeconds"

struct inference {
    const struct audit_entry *entry;
    const struct resource *resource; /* NULL if its definition is not known */
    struct text before;
    tree *old, *object;
    enum certainty certainty;
};

bool audit_lingers(struct text object)
{
    return !json_is_empty(json_get(object, "metadata.finalizers")) ||
           json_get_integer(object, "metadata.deletionGracePeriodSeconds", 0) > 0 ||
           (text_is(json_get_word(object, "kind"), "Namespace") &&
            !json_is_empty(json_get(object, "spec.finalizers")));
}

bool audit_is_by_namespace_controller(const struct audit_entry *entry)
{
    return text_contains(entry->agent, "namespace-controller");
}

static struct text delete_options(const struct audit_entry *entry)
{
    return entry->verb == AUDIT_EVICT ? json_get(entry->request, "deleteOptions") : entry->request;
}

struct text audit_target_uid(const struct audit_entry *entry)
{
    if (!audit_is_deletion(entry))
        return json_get_word(entry->request, "metadata.uid");
    struct text uid = json_get_word(entry->status, "details.uid");
    if (!uid.size)
        uid = json_get_word(entry->response, "details.uid");
    return uid.size ? uid : json_get_word(delete_options(entry), "preconditions.uid");
}

static bool field_holds(const struct requirement *requirement, struct text object,
                        enum certainty *certainty)
{
    struct text value = json_get(object, requirement->key);
    /* The server has defaults for some fields, and other names for some. */
    if (!value.size && !string_equal(requirement->key, "spec.nodeName"))
        *certainty = MAX(*certainty, GUESSED);
    AUTO_FREE char *spelled = json_kind(value) == JSON_STRING
                                  ? json_get_string(object, requirement->key)
                                  : text_copy(value);
    return requirement_holds(requirement, text_of(spelled));
}

bool audit_selects(const struct audit_entry *entry, struct text object, enum certainty *certainty)
{
    AUTO_FREE char *label_text = audit_parameter(entry, "labelSelector");
    AUTO_FREE char *field_text = audit_parameter(entry, "fieldSelector");
    SCOPED(selector_free) selector labels = {0}, fields = {0};
    struct error ignored;
    /* GKE does not log the query. */
    if ((!entry->uri.size && !audit_is_by_namespace_controller(entry)) ||
        !selector_parse_labels(text_of(label_text), &labels, &ignored) ||
        !selector_parse_fields(text_of(field_text), &fields, &ignored)) {
        *certainty = UNKNOWN;
        return false;
    }
    if (!selector_matches_labels(&labels, json_get(object, "metadata.labels")))
        return false;
    VECTOR_EACH (requirement, &fields)
        if (!field_holds(requirement, object, certainty))
            return false;
    return true;
}

static void adopt_all(tree *object, const char *paths, tree *source)
{
    TEXT_EACH (word, text_of(paths), ',') {
        AUTO_FREE char *path = text_copy(word);
        tree_adopt(object, path, source);
    }
}

static void count_generation(tree *object)
{
    int64_t generation = tree_integer(object, "metadata.generation", 0);
    if (generation > 0 && generation < INT64_MAX)
        tree_set_integer(object, "metadata.generation", generation + 1);
}

/* The log does not say which type a patch has. These clients send only strategic ones. */
static bool is_surely_strategic(const struct audit_entry *entry)
{
    static const char *const agents[] = {"kubelet/", "node-problem-detector/"};
    ARRAY_EACH (agent, agents)
        if (text_starts(entry->agent, *agent))
            return true;
    return text_contains(entry->request, "\"$");
}

/* Server-side apply also removes what its manager no longer names, which is not followed here. */
static bool is_apply(const struct audit_entry *entry)
{
    AUTO_FREE char *manager = audit_parameter(entry, "fieldManager");
    return (*manager || !entry->uri.size) && json_get(entry->request, "kind").size;
}

/* A new tree of `target` after the entry's update or patch, or NULL. `type` is NULL for a custom
 * resource. */
static tree *written(struct inference *inference, tree *target, const struct type *type)
{
    const struct audit_entry *entry = inference->entry;
    AUTO_TREE *body = tree_parse(entry->request);
    if (!body || entry->verb == AUDIT_UPDATE)
        return tree_retain(body);
    AUTO_TREE *patched = tree_copy(target);
    struct error ignored;
    if (tree_is_array(body))
        return patch_json(&patched, body, &ignored) ? tree_retain(patched) : NULL;
    if (is_apply(entry))
        inference->certainty = GUESSED;
    bool is_strategic = type && patch_strategic(type, patched, body, &ignored);
    if (is_strategic && is_surely_strategic(entry))
        return tree_retain(patched);
    AUTO_TREE *merged = tree_merge_patch(tree_copy(target), body);
    if (is_strategic && !tree_equal(merged, patched))
        inference->certainty = GUESSED;
    return tree_retain(is_strategic ? patched : merged);
}

/* The server never stores a Secret's stringData. */
static void move_string_data(const struct audit_entry *entry, tree *object)
{
    tree *data = tree_get(object, "data");
    if (text_is(entry->storage, "secrets") && tree_is_object(tree_get(object, "stringData")) &&
        (!data || tree_is_object(data)))
        secret_complete(NULL, object);
}

void audit_write_updated(const struct audit_entry *entry, struct buffer *out)
{
    bool has_string_data = json_get(entry->request, "stringData").size > 0;
    AUTO_TREE *object = has_string_data ? tree_parse(entry->request) : NULL;
    if (!object) {
        buffer_append(out, entry->request);
        return;
    }
    move_string_data(entry, object);
    tree_print(out, object);
}

static void write_object(struct inference *inference)
{
    const struct audit_entry *entry = inference->entry;
    const struct resource *resource = inference->resource;
    /* Another version has other fields. */
    if (!text_equal(entry->api_version, json_get_word(inference->before, "apiVersion"))) {
        inference->certainty = UNKNOWN;
        return;
    }
    AUTO_TREE *result = written(inference, inference->old, resource ? resource->type : NULL);
    if (!tree_is_object(tree_get(result, "metadata"))) {
        inference->certainty = UNKNOWN;
        return;
    }
    move_string_data(entry, result);
    adopt_all(result, SERVER_PATHS, inference->old);
    if (text_in_list(entry->subresource, "status,approval"))
        adopt_all(result, "spec", inference->old);
    else if (resource && resource->has_status)
        adopt_all(result, "status", inference->old);
    if (entry->was_mutated)
        inference->certainty = GUESSED;
    tree_release(inference->object);
    inference->object = tree_retain(result);
}

static void write_scale(struct inference *inference)
{
    const struct audit_entry *entry = inference->entry;
    if (!inference->resource) {
        inference->certainty = UNKNOWN;
        return;
    }
    AUTO_TREE *old_scale = tree_format("{'spec':{'replicas':%d}}",
                                       resource_replicas(inference->resource, inference->old));
    AUTO_TREE *scale = text_is(json_get_word(entry->response, "kind"), "Scale")
                           ? tree_parse(entry->response)
                           : written(inference, old_scale, NULL);
    inference->certainty = scale ? CERTAIN : UNKNOWN;
    tree_set_integer(inference->object, resource_replicas_path(inference->resource),
                     tree_integer(scale, "spec.replicas", 0));
}

static void bind_pod(struct inference *inference)
{
    AUTO_TREE *binding = tree_parse(inference->entry->request);
    const char *node = tree_string(binding, "target.name");
    if (!*node) {
        inference->certainty = UNKNOWN;
        return;
    }
    tree_set_string(inference->object, "spec.nodeName", node);
    pod_set_condition(inference->object, time_format(inference->entry->time, 0).text,
                      tree_format("{'type':'PodScheduled','status':'True'}"));
    tree *annotations = tree_get(binding, "metadata.annotations");
    if (tree_is_object(annotations))
        tree_set(inference->object, "metadata.annotations",
                 tree_merge_patch(tree_copy(tree_get(inference->object, "metadata.annotations")),
                                  annotations));
}

/* One of DeleteOptions, from the body or else the query. The caller frees it. */
static char *delete_option(const struct audit_entry *entry, const char *name)
{
    struct text value = json_get(delete_options(entry), name);
    if (!value.size || json_kind(value) == JSON_NULL)
        return audit_parameter(entry, name);
    return text_copy(json_kind(value) == JSON_STRING ? json_word(value) : value);
}

/* As BeforeDelete in k8s.io/apiserver/pkg/registry/rest/delete.go, and the pods' strategy. */
static int64_t grace_period(const struct inference *inference)
{
    const struct audit_entry *entry = inference->entry;
    struct text pod = inference->before;
    if (!text_is(entry->storage, "pods"))
        return 0;
    AUTO_FREE char *option = delete_option(entry, "gracePeriodSeconds");
    int64_t grace = json_get_integer(pod, "spec.terminationGracePeriodSeconds", 0);
    bool is_asked = text_to_integer(text_of(option), &grace);
    grace = grace < 0 ? 1 : MIN(grace, INT32_MAX);
    if (!json_get_word(pod, "metadata.deletionTimestamp").size)
        return json_get_word(pod, "spec.nodeName").size && !pod_is_finished(pod) ? grace : 0;
    /* The one who deletes a pod again is nearly always its kubelet, once it has stopped. */
    if (!entry->shows_request && entry->verb == AUDIT_DELETE && !is_asked)
        return 0;
    int64_t granted = json_get_integer(pod, "metadata.deletionGracePeriodSeconds", 0);
    return MAX(MIN(granted, is_asked ? grace : INT32_MAX), 0);
}

static void add_finalizer(tree *object, const char *finalizer)
{
    if (!tree_find(tree_get(object, "metadata.finalizers"), "", finalizer))
        tree_append(object, "metadata.finalizers", tree_new_string(finalizer));
}

static void set_collector_finalizers(const struct inference *inference)
{
    static const struct {
        const char *policy, *finalizer;
    } choices[] = {{"Orphan", "orphan"}, {"Foreground", "foregroundDeletion"}};
    const struct audit_entry *entry = inference->entry;
    AUTO_FREE char *given = delete_option(entry, "propagationPolicy");
    AUTO_FREE char *orphans = delete_option(entry, "orphanDependents");
    const char *policy = given;
    if (*orphans)
        policy = string_equal(orphans, "true") ? "Orphan" : "Background";
    if (!*policy && entry->shows_request &&
        !tree_get(inference->old, "metadata.deletionTimestamp") &&
        text_in_list(entry->storage, "jobs.batch,replicationcontrollers"))
        policy = "Orphan";
    ARRAY_EACH (choice, choices) {
        if (string_equal(policy, choice->policy))
            add_finalizer(inference->object, choice->finalizer);
        else if (*policy)
            tree_discard(inference->object, "metadata.finalizers", "", choice->finalizer);
    }
}

static void mark_deleted(struct inference *inference)
{
    const struct audit_entry *entry = inference->entry;
    tree *object = inference->object;
    int64_t grace = grace_period(inference);
    /* The deadline counts from the first request. */
    struct timestamp deadline = {entry->time / SECOND, 0};
    bool is_again =
        timestamp_parse(text_of(tree_string(object, "metadata.deletionTimestamp")), &deadline);
    int64_t granted = tree_integer(object, "metadata.deletionGracePeriodSeconds", 0);
    deadline.seconds += grace - MAX(MIN(granted, INT32_MAX), 0);
    tree_set_string(object, "metadata.deletionTimestamp", timestamp_format(deadline, 0).text);
    set_collector_finalizers(inference);
    if (text_is(entry->storage, "namespaces")) {
        tree_set_string(object, "status.phase", "Terminating");
    } else if (text_is(entry->storage, DEFINITIONS) && !is_again) {
        add_finalizer(object, DEFINITION_CLEANUP);
    } else {
        tree_set_integer(object, "metadata.deletionGracePeriodSeconds", grace);
        if (!is_again)
            count_generation(object);
    }
    /* Only servers from 1.26 on add this, and the log does not name its release. */
    if (entry->verb == AUDIT_EVICT && !is_again)
        pod_set_condition(
            object, time_format(entry->time, 0).text,
            tree_format("{'type':'DisruptionTarget','status':'True','reason':"
                        "'EvictionByEvictionAPI','message':'Eviction API: evicting'}"));
    if (!entry->shows_request)
        inference->certainty = GUESSED;
}

/* Spells it as the server would. A new spec also gets the server's defaults. It fails if a patch
 * has nested it too deeply. */
static bool print_result(const struct catalog *catalog, const struct inference *inference,
                         bool has_new_spec, struct buffer *out)
{
    AUTO_BUFFER loose = {0}, tidy = {0};
    tree_print(&loose, inference->object);
    struct normalise_options options = {.keeps_unknown = true, .omits_defaults = !has_new_spec};
    struct error ignored;
    struct text json = buffer_text(&loose);
    if (!json_validate(&json, &ignored))
        return false;
    bool is_tidy = inference->resource && inference->resource->type &&
                   normalise_object(&catalog->schema, inference->resource, buffer_text(&loose),
                                    options, &tidy, &ignored);
    buffer_append(out, buffer_text(is_tidy ? &tidy : &loose));
    return true;
}

enum certainty audit_apply(const struct catalog *catalog, const struct audit_entry *entry,
                           struct text before, struct buffer *after)
{
    assert(entry->verb > AUDIT_CREATE);
    struct inference inference = {
        .entry = entry,
        .resource = catalog_find(catalog, json_get_word(before, "apiVersion"), entry->plural),
        .before = before,
        .old = tree_parse(before),
        .object = tree_parse(before),
    };
    if (audit_is_deletion(entry))
        mark_deleted(&inference);
    else if (entry->verb == AUDIT_BIND)
        bind_pod(&inference);
    else if (text_is(entry->subresource, "scale"))
        write_scale(&inference);
    else
        write_object(&inference);
    bool has_new_spec = entry->verb < AUDIT_BIND && !tree_equal(tree_get(inference.old, "spec"),
                                                                tree_get(inference.object, "spec"));
    if (has_new_spec)
        count_generation(inference.object);
    if (inference.certainty != UNKNOWN && tree_equal(inference.old, inference.object))
        buffer_append(after, before);
    else if (inference.certainty != UNKNOWN &&
             !print_result(catalog, &inference, has_new_spec, after))
        inference.certainty = UNKNOWN;
    tree_release(inference.old);
    tree_release(inference.object);
    return inference.certainty;
}
