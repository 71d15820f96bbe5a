#include "fakeapi/validation/containers.h"

#include "fakeapi/validation/words.h"

static bool is_in_volume(const struct validator *self)
{
    return !validator_is_under(self, TEXT("valueFrom.fieldRef,valueFrom.resourceFieldRef"));
}

void check_field_reference(struct validator *self, UNUSED const struct type *type, tree *reference)
{
#define IN_BOTH "metadata.name,metadata.namespace,metadata.uid,"
#define IN_VOLUME "metadata.annotations,metadata.labels"
#define IN_VARIABLE                                                                                \
    "spec.nodeName,spec.serviceAccountName,status.hostIP,status.hostIPs,status.podIP,status."      \
    "podIPs"
    tree *given = tree_get(reference, "fieldPath");
    struct text key = text_of(tree_string(given, ""));
    struct text path = text_ends(key, "']") ? text_cut(&key, '[') : key;
    bool has_key = path.data != key.data && text_skip(&key, "'") && key.size >= 2;
    bool is_known = has_key ? text_in_list(path, IN_VOLUME)
                            : tree_is_among(given, "",
                                            IN_BOTH IN_VOLUME
                                            "," IN_VARIABLE ",spec.host,"
                                            "spec.restartPolicy,spec.schedulerName,status.phase");
    if (!*tree_string(given, "")) {
        field_required(self, "fieldPath");
    } else if (!is_known || !tree_is_among(reference, "apiVersion", "v1")) {
        field_invalid(self, "fieldPath", given, "a pod has no such field in that `apiVersion`");
    } else if (has_key) {
        AUTO_FREE char *name = text_copy((struct text){key.data, key.size - 2});
        validate_word(self, "", name,
                      text_is(path, "metadata.labels") ? problem_as_key : problem_as_anycase_key);
    } else if (is_in_volume(self)) {
        validate_among(self, "fieldPath", given, TEXT(IN_BOTH IN_VOLUME));
    } else if (!text_is(path, "spec.host")) {
        validate_among(self, "fieldPath", given, TEXT(IN_BOTH IN_VARIABLE));
    }
}

void check_resource_reference(struct validator *self, UNUSED const struct type *type,
                              tree *reference)
{
    struct text name = text_of(tree_string(reference, "resource"));
    bool is_known =
        (text_skip(&name, "limits.") || text_skip(&name, "requests.")) &&
        (text_in_list(name, "cpu,memory,ephemeral-storage") || text_starts(name, "hugepages-"));
    if (is_in_volume(self) && !*tree_string(reference, "containerName"))
        field_required(self, "containerName");
    else if (!*tree_string(reference, "resource"))
        field_required(self, "resource");
    else if (!is_known)
        field_refuse(self, FIELD_UNSUPPORTED, "resource", tree_get(reference, "resource"),
                     "must be the limits or requests of cpu, memory, ephemeral-storage or huge "
                     "pages, as in limits.cpu");
    const char *units =
        text_is(name, "cpu") ? "1m,1" : "1,1k,1M,1G,1T,1P,1E,1Ki,1Mi,1Gi,1Ti,1Pi,1Ei";
    tree *divisor = tree_get(reference, "divisor");
    if (is_known && tree_quantity(divisor) && !tree_is_among(divisor, "", units))
        field_invalid(self, "divisor", divisor, AT("must be one of %s", units));
}

/* The two ways in which a container may use a volume. */
struct volume_use {
    const char *list, *path;
};
static const struct volume_use mounts = {"volumeMounts", "mountPath"},
                               devices = {"volumeDevices", "devicePath"};

static void check_uses(struct validator *self, tree *container, const struct pod_parts *pod,
                       const struct volume_use *use, const struct volume_use *other)
{
    WORD_SET(names);
    WORD_SET(paths);
    TREE_ELEMENTS (each, tree_get(container, other->list)) {
        word_set_repeats(&names, tree_string(each, "name"));
        word_set_repeats(&paths, tree_string(each, other->path));
    }
    TREE_ELEMENTS (each, tree_get(container, use->list)) {
        size_t mark = validator_enter(self, AT("%s[%zu]", use->list, each_index));
        const char *name = tree_string(each, "name");
        tree *volume = map_get(&pod->volumes, text_of(name));
        if (!volume)
            field_error(self, FIELD_NOT_FOUND, "name", "\"%s\"", name);
        else if (use == &devices && !tree_get(volume, "persistentVolumeClaim") &&
                 !tree_get(volume, "ephemeral"))
            field_invalid(self, "name", tree_get(each, "name"), "a device must come from a claim");
        if (use == &devices ? word_set_repeats(&names, name)
                            : map_get(&names, text_of(name)) != NULL)
            field_invalid(self, "name", tree_get(each, "name"), "a device may have no other use");
        if (word_set_repeats(&paths, tree_string(each, use->path)))
            field_invalid(self, use->path, tree_get(each, use->path), "must be unique");
        if (tree_is_among(each, "mountPropagation", "Bidirectional") &&
            !tree_is_true(container, "securityContext.privileged"))
            field_refuse(self, FIELD_FORBIDDEN, "^mountPropagation", NULL,
                         "only a privileged container may have Bidirectional");
        validator_leave(self, mark);
    }
}

static void check_claims(struct validator *self, tree *container, const struct pod_parts *pod)
{
    WORD_SET(named);
    WORD_SET(parts);
    TREE_ELEMENTS (claim, tree_get(container, "resources.claims")) {
        const char *name = tree_string(claim, "name"), *request = tree_string(claim, "request");
        struct field_path field = field_path_format("resources.claims[%zu]", claim_index);
        bool is_taken = word_set_repeats(&named, name) &&
                        (!*request || map_get(&parts, text_of(AT("%s/", name))));
        is_taken |= word_set_repeats(&parts, AT("%s/%s", name, request));
        if (*name && is_taken)
            field_error(self, FIELD_DUPLICATE, field.text, "\"%s\"", name);
        if (*name && !map_get(&pod->claims, text_of(name)))
            field_error(self, FIELD_NOT_FOUND, field.text,
                        "\"%s\": must be one of the pod's `resourceClaims`", name);
    }
}

static void check_sleep(struct validator *self, tree *container, tree *spec, const char *hook)
{
    enum { SLEEP_SINCE = 30, NO_TIME_SINCE = 33 };
    tree *handler = tree_get(container, hook), *sleep = tree_get(handler, "sleep");
    if (!sleep || tree_member_count(handler) > 1 || validator_release(self) < SLEEP_SINCE)
        return;
    int64_t seconds = tree_integer(sleep, "seconds", 0);
    if (seconds < (validator_release(self) < NO_TIME_SINCE) ||
        seconds > tree_integer(spec, "terminationGracePeriodSeconds", INT64_MAX))
        field_invalid(self, AT("%s.sleep", hook), tree_get(sleep, "seconds"),
                      "must be within `terminationGracePeriodSeconds`");
}

static void check_privileges(struct validator *self, tree *context, tree *spec)
{
    enum { PROC_MOUNT_SINCE = 33 };
    if (tree_get(context, "allowPrivilegeEscalation") &&
        !tree_is_true(context, "allowPrivilegeEscalation") &&
        tree_find(tree_get(context, "capabilities.add"), "", "CAP_SYS_ADMIN"))
        field_refuse(self, FIELD_INVALID, "securityContext", NULL,
                     "CAP_SYS_ADMIN needs `allowPrivilegeEscalation`");
    if (tree_is_among(context, "procMount", "Unmasked") &&
        validator_release(self) >= PROC_MOUNT_SINCE &&
        (!tree_get(spec, "hostUsers") || tree_is_true(spec, "hostUsers")))
        field_invalid(self, "securityContext.procMount", tree_get(context, "procMount"),
                      "needs `hostUsers` to be false");
}

void validate_container(struct validator *self, tree *container, const struct pod_parts *pod)
{
    enum { RESIZE_SINCE = 33, CLAIMS_SINCE = 34 };
    check_uses(self, container, pod, &mounts, &devices);
    if (tree_get(container, devices.list))
        check_uses(self, container, pod, &devices, &mounts);
    check_privileges(self, tree_get(container, "securityContext"), pod->spec);
    if (validator_release(self) >= CLAIMS_SINCE)
        check_claims(self, container, pod);
    if (validator_is_under(self, TEXT("containers")) ||
        tree_is_among(container, "restartPolicy", "Always")) {
        check_sleep(self, container, pod->spec, "lifecycle.postStart");
        check_sleep(self, container, pod->spec, "lifecycle.preStop");
    }
    if (validator_release(self) >= RESIZE_SINCE &&
        tree_is_among(pod->spec, "restartPolicy", "Never"))
        TREE_ELEMENTS (policy, tree_get(container, "resizePolicy"))
            if (!tree_is_among(policy, "restartPolicy", "NotRequired"))
                field_invalid(self, "resizePolicy", tree_get(policy, "restartPolicy"),
                              "must be NotRequired in a pod that never restarts");
}
