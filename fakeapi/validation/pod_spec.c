#include "fakeapi/validation/pod_spec.h"

#include "fakeapi/validation/amounts.h"
#include "fakeapi/validation/containers.h"
#include "fakeapi/validation/placement.h"
#include "fakeapi/validation/words.h"

#define POD_SECCOMP "seccomp.security.alpha.kubernetes.io/pod"
#define CONTAINER_SECCOMP "container.seccomp.security.alpha.kubernetes.io/"

const char *const container_lists[3] = {"containers", "initContainers", "ephemeralContainers"};

static void gather_volumes(struct validator *self, struct pod_parts *pod)
{
    TREE_ELEMENTS (volume, tree_get(pod->spec, "volumes")) {
        struct text name = text_of(tree_string(volume, "name"));
        if (map_get(&pod->volumes, name))
            field_error(self, FIELD_DUPLICATE, AT("volumes[%zu].name", volume_index), "\"%s\"",
                        name.data);
        else if (!self->causes.count || !validator_has_flaw(self, AT("volumes[%zu]", volume_index)))
            map_put(&pod->volumes, name, volume);
    }
}

/* `seen` holds the host ports of the containers that run beside this one. */
static void check_host_ports(struct validator *self, tree *container, struct map *seen,
                             const char *place)
{
    TREE_ELEMENTS (port, tree_get(container, "ports")) {
        long long number = tree_integer(port, "hostPort", 0);
        if (number && word_set_repeats(seen, AT("%s/%s/%lld", tree_string(port, "protocol"),
                                                tree_string(port, "hostIP"), number)))
            field_refuse(self, FIELD_DUPLICATE, AT("%sports[%zu].hostPort", place, port_index),
                         tree_get(port, "hostPort"), "");
    }
}

static void check_host_network(struct validator *self, tree *container)
{
    enum { BLAMES_HOST_PORT_SINCE = 28 };
    const char *key =
        validator_release(self) < BLAMES_HOST_PORT_SINCE ? "containerPort" : "hostPort";
    TREE_ELEMENTS (port, tree_get(container, "ports"))
        if (tree_get(port, "hostPort") &&
            tree_integer(port, "hostPort", 0) != tree_integer(port, "containerPort", 0))
            field_invalid(self, AT("ports[%zu].%s", port_index, key), tree_get(port, "hostPort"),
                          "must match `containerPort` when `hostNetwork` is true");
}

static void forbid_members(struct validator *self, tree *holder, const char *prefix,
                           const char *names, const char *why)
{
    TEXT_EACH (name, text_of(names), ',') {
        struct field_path path = field_path_format("%s%.*s", prefix, TEXT_ARG(name));
        if (tree_get(holder, path.text))
            field_error(self, FIELD_FORBIDDEN, path.text, "%s", why);
    }
}

/* `holder` is the spec, or one of its containers. */
static void check_system(struct validator *self, tree *spec, tree *holder)
{
    enum { SYSTEM_SINCE = 24 };
    const char *context = "securityContext.", *why = "a pod of this `os` may not have it";
    if (validator_release(self) < SYSTEM_SINCE)
        return;
    if (tree_is_among(spec, "os.name", "linux"))
        forbid_members(self, holder, context, "windowsOptions", why);
    if (!tree_is_among(spec, "os.name", "windows"))
        return;
    forbid_members(self, holder, "", "hostUsers,hostPID,hostIPC,shareProcessNamespace", why);
    forbid_members(self, holder, context,
                   "allowPrivilegeEscalation,appArmorProfile,capabilities,fsGroup,"
                   "fsGroupChangePolicy,privileged,procMount,readOnlyRootFilesystem,runAsGroup,"
                   "runAsUser,seLinuxChangePolicy,seLinuxOptions,seccompProfile,supplementalGroups,"
                   "supplementalGroupsPolicy,sysctls",
                   why);
}

static bool has_own_users(const struct validator *self, tree *spec)
{
    enum { USER_NAMESPACES_SINCE = 33 };
    return tree_get(spec, "hostUsers") && !tree_is_true(spec, "hostUsers") &&
           validator_release(self) >= USER_NAMESPACES_SINCE;
}

static void check_containers(struct validator *self, const struct pod_parts *pod)
{
    enum { NO_DEVICES_WITH_OWN_USERS_SINCE = 34 };
    WORD_SET(names);
    WORD_SET(host_ports);
    tree *spec = pod->spec;
    CONTAINERS_EACH(container, spec)
    {
        size_t mark = validator_enter(self, AT("%s[%zu]", *container_list, container_index));
        const char *name = tree_string(container, "name");
        const char *target = tree_string(container, "targetContainerName");
        tree *aim = map_get(&names, text_of(target));
        if (*target && (!aim || aim == tree_get(spec, "ephemeralContainers")))
            field_error(self, FIELD_NOT_FOUND, "targetContainerName", "\"%s\"", target);
        if (map_get(&names, text_of(name)))
            field_error(self, FIELD_DUPLICATE, "name", "\"%s\"", name);
        else
            map_put(&names, text_of(name), tree_get(spec, *container_list));
        validate_container(self, container, pod);
        check_system(self, spec, container);
        if (has_own_users(self, spec) && validator_release(self) >= NO_DEVICES_WITH_OWN_USERS_SINCE)
            forbid_members(self, container, "", "volumeDevices", "when `hostUsers` is false");
        if (container_list == container_lists) {
            check_host_ports(self, container, &host_ports, "");
            if (tree_is_true(spec, "hostNetwork"))
                check_host_network(self, container);
        } else if (container_list == container_lists + 1) {
            WORD_SET(own_ports);
            check_host_ports(self, container, &own_ports, "^[0].");
        }
        validator_leave(self, mark);
    }
}

static void check_sharing(struct validator *self, tree *spec)
{
    enum { HOST_SYSCTLS_SINCE = 29 };
    static const struct {
        const char *flag, *spelling, *sysctls;
    } shared[] = {
        {"hostNetwork", "hostNetwork", "net."},
        {"hostPID", "HostPID", ""},
        {"hostIPC", "HostIPC", "kernel.shm,kernel.msg,kernel.sem,fs.mqueue."},
    };
    ARRAY_EACH (row, shared) {
        if (!tree_is_true(spec, row->flag))
            continue;
        if (has_own_users(self, spec))
            field_error(self, FIELD_FORBIDDEN, row->spelling, "when `hostUsers` is false");
        if (validator_release(self) < HOST_SYSCTLS_SINCE)
            continue;
        TREE_ELEMENTS (sysctl, tree_get(spec, "securityContext.sysctls"))
            TEXT_EACH (prefix, text_of(row->sysctls), ',')
                if (!strncmp(tree_string(sysctl, "name"), prefix.data, prefix.size))
                    field_invalid(self, AT("securityContext.sysctls[%zu].name", sysctl_index),
                                  tree_get(sysctl, "name"),
                                  AT("is the host's under `%s`", row->flag));
    }
}

static void check_host_processes(struct validator *self, tree *spec)
{
    enum { HOST_PROCESS_SINCE = 23 };
    const char *path = "securityContext.windowsOptions.hostProcess";
    bool has_any = false, has_all = true;
    if (validator_release(self) < HOST_PROCESS_SINCE)
        return;
    CONTAINERS_EACH(container, spec)
    {
        tree *own = tree_get(container, path);
        bool is_on_host = tree_is_true(own ? container : spec, path);
        if (own && tree_get(spec, path) && is_on_host != tree_is_true(spec, path))
            field_invalid(self, AT("%s[%zu].%s", *container_list, container_index, path), own,
                          "must be the same as the pod's");
        has_any |= is_on_host;
        has_all &= is_on_host;
    }
    if (has_any && !has_all)
        field_refuse(self, FIELD_INVALID, ".", NULL, "all containers or none have `hostProcess`");
    if (has_any && !tree_is_true(spec, "hostNetwork"))
        field_refuse(self, FIELD_INVALID, "hostNetwork", NULL, "`hostProcess` needs it");
}

/* What the whole pod is given must cover its containers. */
static void check_pod_resources(struct validator *self, tree *spec)
{
    tree *any;
    forbid_members(self, spec, "", "resources.claims", "only containers may have claims");
    TREE_EACH (entry, tree_get(spec, "resources.requests"))
        if (containers_total(spec, "requests", entry.member->key.data, &any) >
                tree_quantity(entry.member->value) &&
            any)
            field_invalid(self, AT("resources.requests[%s]", entry.member->key.data),
                          entry.member->value, "must cover the containers' requests");
    TREE_EACH (entry, tree_get(spec, "resources.limits")) {
        const char *name = entry.member->key.data;
        quantity most = tree_quantity(entry.member->value);
        if (resource_is_huge_pages(name) && containers_total(spec, "limits", name, &any) > most &&
            any)
            field_invalid(self, AT("resources.limits[%s]", name), entry.member->value,
                          "must cover the containers' limits");
        TREE_ELEMENTS (container, tree_get(spec, "containers")) {
            tree *own = tree_member(tree_get(container, "resources.limits"), name);
            if (own && tree_quantity(own) > most)
                field_invalid(self,
                              AT("resources.containers[%zu][%s].limits", container_index, name),
                              own, "may not be above the pod's limit");
        }
    }
}

void check_pod_spec(struct validator *self, UNUSED const struct type *type, tree *spec)
{
    enum { POD_RESOURCES_SINCE = 34 };
    struct pod_parts pod = {.spec = spec};
    gather_volumes(self, &pod);
    TREE_ELEMENTS (claim, tree_get(spec, "resourceClaims"))
        map_put(&pod.claims, text_of(tree_string(claim, "name")), claim);
    check_containers(self, &pod);
    map_clear(&pod.volumes, NULL);
    map_clear(&pod.claims, NULL);
    check_system(self, spec, spec);
    check_sharing(self, spec);
    check_host_processes(self, spec);
    validate_spread_pairs(self, spec);
    if (validator_release(self) >= POD_RESOURCES_SINCE &&
        !tree_is_among(spec, "os.name", "windows"))
        check_pod_resources(self, spec);
}

static const char *problem_as_seccomp(struct text word)
{
    if (text_skip(&word, "localhost/"))
        return problem_as_relative(word);
    return text_in_list(word, "runtime/default,docker/default,unconfined")
               ? NULL
               : "is no seccomp profile";
}

static const char *problem_as_apparmor(struct text word)
{
    return !word.size || text_in_list(word, "runtime/default,unconfined") ||
                   text_starts(word, "localhost/")
               ? NULL
               : "is no AppArmor profile";
}

static const char *problem_as_cost(struct text word)
{
    int64_t cost;
    bool is_padded = text_starts(word, "+") || (text_starts(word, "0") && word.size > 1);
    return !is_padded && text_to_integer(word, &cost) && cost >= INT32_MIN && cost <= INT32_MAX
               ? NULL
               : "must be an integer of 32 bits";
}

static bool has_container(tree *spec, const char *name)
{
    ARRAY_EACH (list, container_lists)
        if (tree_find(tree_get(spec, *list), "name", name))
            return true;
    return false;
}

void validate_pod_annotations(struct validator *self, const char *field, tree *holder)
{
    enum { DELETION_COST_SINCE = 22 };
    TREE_EACH (entry, tree_get(holder, "metadata.annotations")) {
        struct text key = entry.member->key;
        const char *value = tree_string(entry.member->value, "");
        struct field_path keyed = field_path_format("%s[%.*s]", field, TEXT_ARG(key));
        if (text_is(key, MIRROR_ANNOTATION) && !tree_get(holder, "spec.nodeName")) {
            field_invalid(self, keyed.text, entry.member->value, "a mirror pod needs `nodeName`");
        } else if (text_is(key, "controller.kubernetes.io/pod-deletion-cost")) {
            if (validator_release(self) >= DELETION_COST_SINCE)
                validate_word(self, keyed.text, value, problem_as_cost);
        } else if (text_is(key, POD_SECCOMP) || text_starts(key, CONTAINER_SECCOMP)) {
            validate_word(self, AT("%s.%s", field, key.data), value, problem_as_seccomp);
        } else if (text_skip(&key, APPARMOR_ANNOTATION)) {
            validate_word(self, keyed.text, value, problem_as_apparmor);
            if (!has_container(tree_get(holder, "spec"), key.data))
                field_error(self, FIELD_INVALID, keyed.text, "\"%s\": no such container", key.data);
        }
    }
}

static void check_profile(struct validator *self, const char *field, tree *profile,
                          tree *annotation)
{
    struct text said = text_of(tree_string(annotation, ""));
    if (!annotation || !tree_is_among(profile, "type", "Localhost,RuntimeDefault,Unconfined"))
        return;
    const char *type = text_skip(&said, "localhost/")                         ? "Localhost"
                       : text_is(said, "unconfined")                          ? "Unconfined"
                       : text_in_list(said, "runtime/default,docker/default") ? "RuntimeDefault"
                                                                              : "";
    const char *why = "must agree with the annotation";
    if (!tree_is_among(profile, "type", type))
        field_refuse(self, FIELD_FORBIDDEN, AT("%s.type", field), NULL, why);
    else if (string_equal(type, "Localhost") &&
             !text_is(said, tree_string(profile, "localhostProfile")))
        field_refuse(self, FIELD_FORBIDDEN, AT("%s.localhostProfile", field), NULL, why);
}

void validate_profiles(struct validator *self, tree *holder)
{
    const char *seccomp = "securityContext.seccompProfile",
               *armor = "securityContext.appArmorProfile";
    tree *annotations = tree_get(holder, "metadata.annotations"), *spec = tree_get(holder, "spec");
    if (!annotations)
        return;
    size_t mark = validator_enter(self, "spec");
    check_profile(self, seccomp, tree_get(spec, seccomp), tree_member(annotations, POD_SECCOMP));
    CONTAINERS_EACH(container, spec)
    {
        size_t inner = validator_enter(self, AT("%s[%zu]", *container_list, container_index));
        const char *name = tree_string(container, "name");
        check_profile(self, seccomp, tree_get(container, seccomp),
                      tree_member(annotations, AT(CONTAINER_SECCOMP "%s", name)));
        if (!tree_is_among(spec, "os.name", "windows"))
            check_profile(self, armor,
                          tree_get(tree_get(container, armor) ? container : spec, armor),
                          tree_member(annotations, AT(APPARMOR_ANNOTATION "%s", name)));
        validator_leave(self, inner);
    }
    validator_leave(self, mark);
}

void check_pod_template(struct validator *self, UNUSED const struct type *type, tree *template)
{
    validate_labels(self, "labels", tree_get(template, "metadata.labels"));
    validate_annotations(self, "annotations", tree_get(template, "metadata.annotations"));
    validate_pod_annotations(self, "annotations", template);
    validate_profiles(self, template);
    if (tree_get(template, "spec.ephemeralContainers") &&
        validator_release(self) >= EPHEMERAL_SINCE)
        field_error(self, FIELD_FORBIDDEN, "spec.ephemeralContainers",
                    "ephemeral containers not allowed in pod template");
}
