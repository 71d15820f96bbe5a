#include "fakeapi/admission/security_standards.h"

#include "common/base/map.h"

/* What one control has found wrong with a pod. */
struct finding {
    tree *pod, *spec;
    tree *containers; /* of all three sorts */
    int minor;

    bool is_of_pod;    /* its own securityContext is at fault */
    string_list names; /* of the containers or volumes that are */
    struct map values; /* the set of what they may not have */
    struct buffer detail;
    const char *reason; /* in place of the control's */
};

static void clear(struct finding *self)
{
    self->is_of_pod = false;
    string_list_free(&self->names);
    map_clear(&self->values, NULL);
}

/* Blames a container or a volume; or the pod, by its spec. `value` may be NULL. */
static void blame(struct finding *self, tree *part, const char *value)
{
    const char *name = tree_string(part, "name");
    if (part == self->spec)
        self->is_of_pod = true;
    else if (!self->names.count || !string_equal(self->names.items[self->names.count - 1], name))
        VECTOR_PUSH(&self->names, string_copy(name));
    if (value)
        map_put(&self->values, text_of(value), self);
}

static bool has_blamed(const struct finding *self)
{
    return self->is_of_pod || self->names.count;
}

/* Appends `pod and containers "a", "b"`. */
static void write_blamed(struct finding *self, const char *noun)
{
    struct buffer *out = &self->detail;
    if (self->is_of_pod)
        buffer_add(out, self->names.count ? "pod and " : "pod");
    if (self->names.count)
        buffer_printf(out, "%s%s ", noun, noun_ending((long long)self->names.count));
    VECTOR_EACH (name, &self->names)
        buffer_printf(out, "%s\"%s\"", name == self->names.items ? "" : ", ", *name);
}

static void write_values(struct finding *self, const char *quote)
{
    const char *separator = "";
    MAP_EACH (entry, &self->values) {
        buffer_printf(&self->detail, "%s%s%s%s", separator, quote, entry->key.data, quote);
        separator = ", ";
    }
}

/* If any are blamed: they, `before`, the values, and `after`. */
static void conclude(struct finding *self, const char *before, const char *after)
{
    if (!has_blamed(self))
        return;
    write_blamed(self, "container");
    buffer_add(&self->detail, before);
    write_values(self, "\"");
    buffer_add(&self->detail, after);
}

/* If any are blamed: that they use these values of some sort. */
static void conclude_use(struct finding *self, const char *noun, const char *sort,
                         const char *quote)
{
    if (!has_blamed(self))
        return;
    write_blamed(self, noun);
    buffer_printf(&self->detail, " %s %s%s ", self->names.count == 1 ? "uses" : "use", sort,
                  noun_ending((long long)self->values.count));
    write_values(self, quote);
}

/* `part` is the pod's spec, and then each container. */
#define EACH_PART(part, self)                                                                      \
    for (size_t part##_at = 0; part##_at <= tree_length((self)->containers); part##_at++)          \
        for (tree *part = part##_at ? tree_element((self)->containers, part##_at - 1)              \
                                    : (self)->spec;                                                \
             part; part = NULL)

static bool is_set_to(tree *part, const char *path, const char *json)
{
    tree *value = tree_get(part, path);
    return value && string_equal(tree_as_string(value), json);
}

static void blame_setting(struct finding *self, const char *path, const char *json)
{
    EACH_PART(part, self)
    if (is_set_to(part, path, json))
        blame(self, part, NULL);
}

static void blame_others(struct finding *self, const char *path, const char *allowed)
{
    EACH_PART(part, self)
    {
        const char *value = tree_string(part, path);
        if (*value && !text_in_list(text_of(value), allowed))
            blame(self, part, value);
    }
}

/* The containers that do not say it, if the pod does not either. */
static void blame_silent(struct finding *self, const char *path)
{
    TREE_ELEMENTS (container, self->containers)
        if (!tree_get(self->spec, path) && !tree_get(container, path))
            blame(self, container, NULL);
    if (has_blamed(self))
        buffer_add(&self->detail, "pod or ");
}

static void blame_capabilities(struct finding *self, const char *allowed)
{
    TREE_ELEMENTS (container, self->containers)
        TREE_ELEMENTS (added, tree_get(container, "securityContext.capabilities.add"))
            if (!text_in_list(text_of(tree_string(added, "")), allowed))
                blame(self, container, tree_string(added, ""));
    if (has_blamed(self))
        buffer_separate(&self->detail, "; ");
    conclude(self, " must not include ", " in securityContext.capabilities.add");
}

/* Lists `KEY="VALUE"` for each annotation under the prefix whose value is not allowed. */
static void list_profiles(tree *pod, const char *prefix, const char *allowed, string_list *out)
{
    tree *annotations = tree_get(pod, "metadata.annotations");
    if (!tree_is_object(annotations))
        return;
    TREE_MEMBERS (key, node, annotations) {
        struct text value = text_of(tree_string(node, ""));
        if (text_starts(text_of(key), prefix) && value.size && !text_in_list(value, allowed) &&
            !text_starts(value, "localhost/"))
            VECTOR_PUSH(out, string_format("%s=\"%s\"", key, value.data));
    }
    string_list_sort(out);
}

/* Baseline */

static void check_app_armor(struct finding *self)
{
    SCOPED(string_list_free) string_list annotations = {0};
    blame_others(self, "securityContext.appArmorProfile.type", "RuntimeDefault,Localhost");
    list_profiles(self->pod, "container.apparmor.security.beta.kubernetes.io/", "runtime/default",
                  &annotations);
    if (!has_blamed(self) && !annotations.count)
        return;
    write_blamed(self, "container");
    if (annotations.count) {
        buffer_separate(&self->detail, " and ");
        buffer_printf(&self->detail, "annotation%s", noun_ending((long long)annotations.count));
    }
    buffer_add(&self->detail, " must not set AppArmor profile type to ");
    VECTOR_EACH (annotation, &annotations)
        map_put(&self->values, text_of(*annotation), self);
    write_values(self, "\"");
    if (self->values.count > 1)
        self->reason = "forbidden AppArmor profiles";
}

static void check_added_capabilities(struct finding *self)
{
    blame_capabilities(self, "AUDIT_WRITE,CHOWN,DAC_OVERRIDE,FOWNER,FSETID,KILL,MKNOD,"
                             "NET_BIND_SERVICE,SETFCAP,SETGID,SETPCAP,SETUID,SYS_CHROOT");
}

static void check_host_namespaces(struct finding *self)
{
    static const char *const fields[] = {"hostNetwork", "hostPID", "hostIPC"};
    ARRAY_EACH (field, fields) {
        if (is_set_to(self->spec, *field, "true")) {
            buffer_separate(&self->detail, ", ");
            buffer_printf(&self->detail, "%s=true", *field);
        }
    }
}

static void check_host_paths(struct finding *self)
{
    TREE_ELEMENTS (volume, tree_get(self->spec, "volumes"))
        if (tree_get(volume, "hostPath"))
            blame(self, volume, NULL);
    write_blamed(self, "volume");
}

static void check_host_ports(struct finding *self)
{
    TREE_ELEMENTS (container, self->containers)
        TREE_ELEMENTS (port, tree_get(container, "ports"))
            if (tree_integer(port, "hostPort", 0))
                blame(self, container, tree_as_string(tree_get(port, "hostPort")));
    conclude_use(self, "container", "hostPort", "");
}

static void check_probe_hosts(struct finding *self)
{
    static const char *const handlers[] = {"livenessProbe", "readinessProbe", "startupProbe",
                                           "lifecycle.postStart", "lifecycle.preStop"};
    static const char *const hosts[] = {"httpGet.host", "tcpSocket.host"};
    TREE_ELEMENTS (container, self->containers) {
        ARRAY_EACH (handler, handlers) {
            ARRAY_EACH (path, hosts) {
                const char *host = tree_string(tree_get(container, *handler), *path);
                if (*host)
                    blame(self, container, host);
            }
        }
    }
    string_list_sort(&self->names);
    conclude_use(self, "container", "probe or lifecycle host", "\"");
}

static void check_privileged(struct finding *self)
{
    blame_setting(self, "securityContext.privileged", "true");
    conclude(self, " must not set securityContext.privileged=true", "");
}

static void check_proc_mount(struct finding *self)
{
    blame_others(self, "securityContext.procMount", "Default");
    conclude(self, " must not set securityContext.procMount to ", "");
}

static void check_selinux(struct finding *self)
{
    static const struct {
        const char *path, *word;
    } fixed[] = {{"securityContext.seLinuxOptions.user", "user"},
                 {"securityContext.seLinuxOptions.role", "role"}};
    enum { ENGINE_SINCE = 31 };
    bool is_set[COUNT(fixed)] = {false};
    EACH_PART(part, self)
    {
        struct text type = text_of(tree_string(part, "securityContext.seLinuxOptions.type"));
        if (type.size && !text_in_list(type, "container_t,container_init_t,container_kvm_t") &&
            !(self->minor >= ENGINE_SINCE && text_is(type, "container_engine_t")))
            blame(self, part, type.data);
        ARRAY_EACH (row, fixed) {
            if (*tree_string(part, row->path)) {
                is_set[row - fixed] = true;
                blame(self, part, NULL);
            }
        }
    }
    AUTO_FREE char *before = string_format(" set forbidden securityContext.seLinuxOptions: %s",
                                           self->values.count > 1 ? "types "
                                           : self->values.count   ? "type "
                                                                  : "");
    conclude(self, before, "");
    const char *separator = self->values.count ? "; " : "";
    ARRAY_EACH (row, fixed) {
        if (is_set[row - fixed]) {
            buffer_printf(&self->detail, "%s%s may not be set", separator, row->word);
            separator = "; ";
        }
    }
}

static void check_seccomp_annotations(struct finding *self)
{
    const char *const allowed = "runtime/default,docker/default";
    SCOPED(string_list_free) string_list found = {0};
    list_profiles(self->pod, "seccomp.security.alpha.kubernetes.io/pod", allowed, &found);
    list_profiles(self->pod, "container.seccomp.security.alpha.kubernetes.io/", allowed, &found);
    VECTOR_EACH (annotation, &found)
        map_put(&self->values, text_of(*annotation), self);
    if (found.count)
        buffer_printf(&self->detail, "forbidden annotation%s ",
                      noun_ending((long long)found.count));
    write_values(self, "");
}

static void check_seccomp(struct finding *self)
{
    blame_others(self, "securityContext.seccompProfile.type", "RuntimeDefault,Localhost");
    conclude(self, " must not set securityContext.seccompProfile.type to ", "");
}

static void check_sysctls(struct finding *self)
{
    static const struct {
        int since;
        const char *names;
    } safe[] = {
        {0, "kernel.shm_rmid_forced,net.ipv4.ip_local_port_range,net.ipv4.tcp_syncookies,"
            "net.ipv4.ping_group_range,net.ipv4.ip_unprivileged_port_start"},
        {27, "net.ipv4.ip_local_reserved_ports"},
        {29, "net.ipv4.tcp_keepalive_time,net.ipv4.tcp_fin_timeout,net.ipv4.tcp_keepalive_intvl,"
             "net.ipv4.tcp_keepalive_probes"},
        {32, "net.ipv4.tcp_rmem,net.ipv4.tcp_wmem"},
    };
    TREE_ELEMENTS (sysctl, tree_get(self->spec, "securityContext.sysctls")) {
        const char *name = tree_string(sysctl, "name");
        bool is_safe = false;
        ARRAY_EACH (row, safe)
            is_safe |= self->minor >= row->since && text_in_list(text_of(name), row->names);
        if (!is_safe) {
            buffer_separate(&self->detail, ", ");
            buffer_add(&self->detail, name);
        }
    }
}

static void check_host_process(struct finding *self)
{
    blame_setting(self, "securityContext.windowsOptions.hostProcess", "true");
    conclude(self, " must not set securityContext.windowsOptions.hostProcess=true", "");
}

/* Restricted */

static void check_escalation(struct finding *self)
{
    TREE_ELEMENTS (container, self->containers)
        if (!is_set_to(container, "securityContext.allowPrivilegeEscalation", "false"))
            blame(self, container, NULL);
    conclude(self, " must set securityContext.allowPrivilegeEscalation=false", "");
}

static void check_all_capabilities(struct finding *self)
{
    TREE_ELEMENTS (container, self->containers)
        if (!tree_find(tree_get(container, "securityContext.capabilities.drop"), "", "ALL"))
            blame(self, container, NULL);
    conclude(self, " must set securityContext.capabilities.drop=[\"ALL\"]", "");
    clear(self);
    blame_capabilities(self, "NET_BIND_SERVICE");
}

static void check_volume_types(struct finding *self)
{
    TREE_ELEMENTS (volume, tree_get(self->spec, "volumes")) {
        if (!tree_is_object(volume))
            continue;
        TREE_MEMBERS (type, source, volume)
            if (source && !text_in_list(text_of(type), "name,configMap,csi,downwardAPI,emptyDir,"
                                                       "ephemeral,image,persistentVolumeClaim,"
                                                       "projected,secret"))
                blame(self, volume, type);
    }
    conclude_use(self, "volume", "restricted volume type", "\"");
}

static void check_non_root(struct finding *self)
{
    blame_setting(self, "securityContext.runAsNonRoot", "false");
    conclude(self, " must not set securityContext.runAsNonRoot=false", "");
    if (has_blamed(self))
        return;
    blame_silent(self, "securityContext.runAsNonRoot");
    conclude(self, " must set securityContext.runAsNonRoot=true", "");
}

static void check_user(struct finding *self)
{
    blame_setting(self, "securityContext.runAsUser", "0");
    conclude(self, " must not set runAsUser=0", "");
}

static void check_seccomp_is_set(struct finding *self)
{
    check_seccomp(self);
    if (has_blamed(self))
        return;
    blame_silent(self, "securityContext.seccompProfile");
    conclude(self,
             " must set securityContext.seccompProfile.type to \"RuntimeDefault\" or \"Localhost\"",
             "");
}

enum { ALWAYS = INT32_MAX, WINDOWS_EXEMPT_SINCE = 25, USER_NAMESPACES_EXEMPT_SINCE = 35 };

enum exemption { EXEMPTS_NONE, EXEMPTS_WINDOWS, EXEMPTS_USER_NAMESPACES };

/* In the order in which k8s.io/pod-security-admission reports them. */
static const struct control {
    const char *reason;
    void (*check)(struct finding *self);
    /* The versions from which it no longer holds at each level. A stricter one then has its place.
     */
    int in_baseline_until, in_restricted_until;
    int since;
    enum exemption exemption;
} controls[] = {
    {"forbidden AppArmor profile", check_app_armor, ALWAYS, ALWAYS, .since = 0},
    {"non-default capabilities", check_added_capabilities, ALWAYS, 22, .since = 0},
    {"host namespaces", check_host_namespaces, ALWAYS, ALWAYS, .since = 0},
    {"hostPath volumes", check_host_paths, ALWAYS, 0, .since = 0},
    {"hostPort", check_host_ports, ALWAYS, ALWAYS, .since = 0},
    {"probe or lifecycle host", check_probe_hosts, ALWAYS, ALWAYS, .since = 34},
    {"privileged", check_privileged, ALWAYS, ALWAYS, .since = 0},
    {"procMount", check_proc_mount, ALWAYS, 35, .exemption = EXEMPTS_USER_NAMESPACES},
    {"seLinuxOptions", check_selinux, ALWAYS, ALWAYS, .since = 0},
    {"seccompProfile", check_seccomp_annotations, 19, 19, .since = 0},
    {"seccompProfile", check_seccomp, ALWAYS, 0, .since = 19},
    {"forbidden sysctls", check_sysctls, ALWAYS, ALWAYS, .since = 0},
    {"hostProcess", check_host_process, ALWAYS, ALWAYS, .since = 0},
    {"allowPrivilegeEscalation != false", check_escalation, 0, ALWAYS, 8, EXEMPTS_WINDOWS},
    {"unrestricted capabilities", check_all_capabilities, 0, ALWAYS, 22, EXEMPTS_WINDOWS},
    {"procMount", check_proc_mount, 0, ALWAYS, .since = 35},
    {"restricted volume types", check_volume_types, 0, ALWAYS, .since = 0},
    {"runAsNonRoot != true", check_non_root, 0, ALWAYS, 0, EXEMPTS_USER_NAMESPACES},
    {"runAsUser=0", check_user, 0, ALWAYS, 23, EXEMPTS_USER_NAMESPACES},
    {"seccompProfile", check_seccomp_is_set, 0, ALWAYS, 19, EXEMPTS_WINDOWS},
};

static bool applies(const struct control *control, enum security_level level, int minor, tree *spec)
{
    int until = level == LEVEL_BASELINE ? control->in_baseline_until : control->in_restricted_until;
    if (level == LEVEL_PRIVILEGED || minor < control->since || minor >= until)
        return false;
    if (control->exemption == EXEMPTS_WINDOWS && minor >= WINDOWS_EXEMPT_SINCE)
        return !is_set_to(spec, "os.name", "windows");
    if (control->exemption == EXEMPTS_USER_NAMESPACES && minor >= USER_NAMESPACES_EXEMPT_SINCE)
        return !is_set_to(spec, "hostUsers", "false");
    return true;
}

void security_judge(tree *pod, enum security_level level, int minor, struct buffer *reasons,
                    struct buffer *details)
{
    static const char *const lists[] = {"initContainers", "containers", "ephemeralContainers"};
    tree *spec = tree_get(pod, "spec");
    AUTO_TREE *containers = tree_new_array();
    ARRAY_EACH (list, lists)
        TREE_ELEMENTS (container, tree_get(spec, *list))
            tree_push(containers, tree_retain(container));
    ARRAY_EACH (control, controls) {
        if (!applies(control, level, minor, spec))
            continue;
        struct finding finding = {pod, spec, containers, minor, .reason = control->reason};
        control->check(&finding);
        if (finding.detail.size) {
            buffer_separate(reasons, ", ");
            buffer_add(reasons, finding.reason);
            buffer_separate(details, ", ");
            buffer_printf(details, "%s (%s)", finding.reason, finding.detail.data);
        }
        clear(&finding);
        buffer_free(&finding.detail);
    }
}
