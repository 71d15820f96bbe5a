#include "fakeapi/admission/pod_security.h"

#include "fakeapi/admission/security_standards.h"
#include "fakeapi/request/state.h"
#include "fakeapi/validation/validator.h"

#include <stdio.h>

#define PREFIX "pod-security.kubernetes.io/"

enum { ON_BY_DEFAULT_SINCE = 23, LATEST = -1 };

static const char *const level_names[] = {"privileged", "baseline", "restricted"};

struct policy {
    enum security_level level;
    int minor; /* or LATEST */
    bool has_level, has_version;
};

static struct short_string policy_name(struct policy policy)
{
    struct short_string name;
    if (policy.minor == LATEST)
        snprintf(name.text, sizeof name.text, "%s:latest", level_names[policy.level]);
    else
        snprintf(name.text, sizeof name.text, "%s:v1.%d", level_names[policy.level], policy.minor);
    return name;
}

static bool parse_version(struct text text, int *minor)
{
    int64_t number;
    if (text_is(text, "latest"))
        return true;
    if (!text_skip(&text, "v1.") || !text_to_integer(text, &number) || number > INT32_MAX ||
        !(text_is(text, "0") || (*text.data >= '1' && *text.data <= '9')))
        return false;
    *minor = (int)number;
    return true;
}

/* `mode` is "enforce", "audit" or "warn". Labels that are wrong are added to `mistakes`. */
static struct policy read_policy(struct text labels, const char *mode, struct validator *mistakes)
{
    struct policy policy = {LEVEL_PRIVILEGED, .minor = LATEST};
    struct text level = json_member(labels, text_of(AT(PREFIX "%s", mode)));
    struct text version = json_member(labels, text_of(AT(PREFIX "%s-version", mode)));
    ARRAY_EACH (name, level_names) {
        if (text_is(json_word(level), *name)) {
            policy.level = (enum security_level)(name - level_names);
            policy.has_level = true;
        }
    }
    if (level.size && !policy.has_level) {
        field_error(mistakes, FIELD_INVALID, AT("metadata.labels[" PREFIX "%s]", mode),
                    "%.*s: must be one of privileged, baseline, restricted", TEXT_ARG(level));
        policy.level = string_equal(mode, "enforce") ? LEVEL_RESTRICTED : LEVEL_PRIVILEGED;
    }
    policy.has_version = version.size;
    if (version.size && !parse_version(json_word(version), &policy.minor))
        field_error(mistakes, FIELD_INVALID, AT("metadata.labels[" PREFIX "%s-version]", mode),
                    "%.*s: must be \"latest\" or \"v1.x\"", TEXT_ARG(version));
    return policy;
}

static void judge(const struct request *request, tree *pod, struct policy policy,
                  struct buffer *reasons, struct buffer *details)
{
    int newest = request->api->catalog.minor;
    security_judge(pod, policy.level, policy.minor == LATEST ? newest : MIN(policy.minor, newest),
                   reasons, details);
}

/* Pods and workloads */

/* Whether an update adds a container or changes an image. */
static bool is_significant(tree *pod, tree *old)
{
    static const char *const lists[] = {"spec.initContainers", "spec.containers",
                                        "spec.ephemeralContainers"};
    ARRAY_EACH (list, lists) {
        TREE_FINDER(earlier, tree_get(old, *list), "name");
        TREE_ELEMENTS (container, tree_get(pod, *list)) {
            tree *before = tree_finder_get(&earlier, tree_string(container, "name"));
            if (!string_equal(tree_string(before, "image"), tree_string(container, "image")))
                return true;
        }
    }
    return !old;
}

/* Where the object has the pod or the template that the write is judged by, or NULL. */
static const char *pod_path(const struct admission *admission)
{
    static const struct {
        const char *resources, *path;
    } templates[] = {
        {"podtemplates", "template"},
        {"replicationcontrollers,replicasets.apps,deployments.apps,statefulsets.apps,"
         "daemonsets.apps,jobs.batch",
         "spec.template"},
        {"cronjobs.batch", "spec.jobTemplate.spec.template"},
    };
    const struct request *request = admission->request;
    struct text storage = text_of(request->resource->storage);
    const char *subresource = request->endpoint->subresource;
    if (text_is(storage, "pods") &&
        (!*subresource || string_equal(subresource, "ephemeralcontainers")))
        return is_significant(admission->object, admission->old) ? "" : NULL;
    ARRAY_EACH (row, templates)
        if (!*subresource && text_in_list(storage, row->resources))
            return row->path;
    return NULL;
}

static bool admit_pod(struct admission *admission)
{
    struct request *request = admission->request;
    const struct object *namespace =
        store_find(&request->api->store, "namespaces", request->namespace);
    const char *path =
        namespace && text_contains(namespace->labels, PREFIX) ? pod_path(admission) : NULL;
    if (!path)
        return true;
    tree *pod = tree_get(admission->object, path);
    SCOPED(validator_free) struct validator mistakes = {.request = request};
    struct policy enforced = read_policy(namespace->labels, "enforce", &mistakes);
    struct policy warned = read_policy(namespace->labels, "warn", &mistakes);
    if (!warned.has_level && enforced.has_level) {
        warned.level = enforced.level;
        warned.minor = warned.has_version ? warned.minor : enforced.minor;
    }
    AUTO_BUFFER reasons = {0}, details = {0};
    if (pod == admission->object)
        judge(request, pod, enforced, &reasons, &details);
    if (details.size)
        return admission_forbid(admission, "violates PodSecurity \"%s\": %s",
                                policy_name(enforced).text, details.data);
    judge(request, pod, warned, &reasons, &details);
    if (details.size)
        request_warn(request, "would violate PodSecurity \"%s\": %s", policy_name(warned).text,
                     details.data);
    return true;
}

/* Namespaces */

/* The pods that fail for the same reasons. */
struct offenders {
    const char *first;
    int others;
};

static void warn_of_pods(struct request *request, struct policy policy)
{
    enum { MOST_PODS = 3000 }; /* as kube-apiserver */
    SCOPED(object_list_free)
    object_list pods = store_list_in(store_collection(&request->api->store, "pods"), request->name);
    struct map by_reasons = {0};
    int count = 0;
    VECTOR_EACH (stored, &pods) {
        if (++count > MOST_PODS)
            continue;
        AUTO_TREE *pod = tree_parse((*stored)->json);
        AUTO_BUFFER reasons = {0}, details = {0};
        judge(request, pod, policy, &reasons, &details);
        if (!reasons.size)
            continue;
        struct map_entry *entry = map_slot(&by_reasons, buffer_text(&reasons));
        if (!entry->value) {
            entry->value = NEW(struct offenders);
            *(struct offenders *)entry->value = (struct offenders){(*stored)->name, -1};
        }
        ((struct offenders *)entry->value)->others++;
    }
    SCOPED(string_list_free) string_list lines = {0};
    MAP_EACH (entry, &by_reasons) {
        const struct offenders *each = entry->value;
        AUTO_FREE char *more =
            string_format(" (and %d other pod%s)", each->others, noun_ending(each->others));
        VECTOR_PUSH(&lines, string_format("%s%s: %s", each->first, each->others ? more : "",
                                          entry->key.data));
    }
    map_clear(&by_reasons, free);
    string_list_sort(&lines);
    if (lines.count)
        request_warn(request,
                     "existing pods in namespace \"%s\" violate the new PodSecurity enforce level "
                     "\"%s\"",
                     request->name, policy_name(policy).text);
    VECTOR_EACH (line, &lines)
        request_warn(request, "%s", *line);
}

/* What it enforces. */
static struct policy read_labels(tree *namespace, struct validator *mistakes)
{
    AUTO_BUFFER labels = {0};
    tree_print(&labels, tree_get(namespace, "metadata.labels"));
    struct policy enforced = read_policy(buffer_text(&labels), "enforce", mistakes);
    read_policy(buffer_text(&labels), "audit", mistakes);
    read_policy(buffer_text(&labels), "warn", mistakes);
    return enforced;
}

static bool are_same(const cause_list *a, const cause_list *b)
{
    for (size_t i = 0; i < MIN(a->count, b->count); i++)
        if (!string_equal(a->items[i].field, b->items[i].field) ||
            !string_equal(a->items[i].detail, b->items[i].detail))
            return false;
    return a->count == b->count;
}

static bool admit_namespace(struct admission *admission)
{
    struct request *request = admission->request;
    SCOPED(validator_free) struct validator mistakes = {.request = request};
    SCOPED(validator_free) struct validator earlier = {.request = request};
    struct policy after = read_labels(admission->object, &mistakes);
    struct policy before = read_labels(admission->old, &earlier);
    if (mistakes.causes.count && !are_same(&mistakes.causes, &earlier.causes))
        return status_invalid_for(
            request, (struct status_details){"", "Namespace", admission_name(admission)},
            &mistakes.causes);
    if (admission->old && after.level != LEVEL_PRIVILEGED &&
        (after.minor != before.minor || after.level > before.level))
        warn_of_pods(request, after);
    return true;
}

bool pod_security_validate(struct admission *admission)
{
    const struct request *request = admission->request;
    if (!admission->object || request->api->catalog.minor < ON_BY_DEFAULT_SINCE)
        return true;
    if (string_equal(request->resource->storage, "namespaces"))
        return *request->endpoint->subresource || admit_namespace(admission);
    return admit_pod(admission);
}

bool pod_security_check_privileged(struct admission *admission)
{
    static const char *const lists[] = {"initContainers", "containers", "ephemeralContainers"};
    struct request *request = admission->request;
    if (!admission->object || !request->api->admission.forbids_privileged)
        return true;
    const char *path = pod_path(admission);
    if (!path)
        return true;
    struct validator self = {.request = request};
    ARRAY_EACH (list, lists) {
        struct field_path start = field_path_format("%s%sspec.%s", path, *path ? "." : "", *list);
        TREE_ELEMENTS (container, tree_get(admission->object, start.text))
            if (tree_as_bool(tree_get(container, "securityContext.privileged")))
                field_error(&self, FIELD_FORBIDDEN,
                            AT("%s[%zu].securityContext.privileged", start.text, container_index),
                            "disallowed by cluster policy");
    }
    return validator_conclude(&self, (struct status_details){request->resource->group,
                                                             request->resource->kind,
                                                             admission_name(admission)});
}
