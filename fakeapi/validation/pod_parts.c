/* Rules that tie several fields together, in a pod or wherever its parts appear. */
#include "fakeapi/request/state.h"
#include "fakeapi/validation/validator.h"

static const char *const container_lists[] = {"containers", "initContainers",
                                              "ephemeralContainers"};

static void check_mounts(struct validator *self, tree *container, tree *volumes)
{
    tree *mounts = tree_get(container, "volumeMounts");
    TREE_ELEMENTS (mount, mounts) {
        size_t index = mount_index;
        const char *path = tree_string(mount, "mountPath");
        if (!tree_find(volumes, "name", tree_string(mount, "name")))
            field_error_with_value(self, FIELD_NOT_FOUND, AT("volumeMounts[%zu].name", index),
                                   tree_get(mount, "name"), "");
        if (tree_find(mounts, "mountPath", path) != mount)
            field_invalid(self, AT("volumeMounts[%zu].mountPath", index),
                          tree_get(mount, "mountPath"), "must be unique");
        if (*tree_string(mount, "subPath") == '/')
            field_invalid(self, "volumeMounts.subPath", tree_get(mount, "subPath"),
                          "must be a relative path");
    }
}

static void check_probes(struct validator *self, tree *container, bool runs_once)
{
    static const char *const hooks[] = {"lifecycle", "livenessProbe", "readinessProbe",
                                        "startupProbe"};
    ARRAY_EACH (hook, hooks) {
        tree *threshold = tree_get(tree_get(container, *hook), "successThreshold");
        if (runs_once && tree_get(container, *hook))
            field_error(self, FIELD_FORBIDDEN, *hook,
                        "may not be set for init containers without restartPolicy=Always");
        else if (json_object_get_int(threshold) > 1 && !string_equal(*hook, "readinessProbe"))
            field_invalid(self, AT("%s.successThreshold", *hook), threshold, "must be 1");
    }
}

/* `seen` holds the host ports of the containers before this one. */
static void check_host_ports(struct validator *self, tree *container, tree *spec, tree *seen)
{
    TREE_ELEMENTS (port, tree_get(container, "ports")) {
        long long number = tree_integer(port, "hostPort", 0);
        if (!number)
            continue;
        struct field_path field = field_path_format("ports[%zu].hostPort", port_index);
        struct field_path key = field_path_format("%s/%s/%lld", tree_string(port, "protocol"),
                                                  tree_string(port, "hostIP"), number);
        if (tree_member(seen, key.text))
            field_error(self, FIELD_DUPLICATE, field.text, "\"%s\"", key.text);
        json_object_object_add(seen, key.text, json_object_new_boolean(true));
        if (json_object_get_boolean(tree_get(spec, "hostNetwork")) &&
            number != tree_integer(port, "containerPort", 0))
            field_invalid(self, field.text, tree_get(port, "hostPort"),
                          "must match `containerPort` when `hostNetwork` is true");
    }
}

static tree *first_container_named(tree *spec, const char *name)
{
    tree *found = NULL;
    ARRAY_EACH (list, container_lists)
        found = found ? found : tree_find(tree_get(spec, *list), "name", name);
    return found;
}

static void check_spec(struct validator *self, UNUSED const struct type *type, tree *spec)
{
    AUTO_TREE *host_ports = json_object_new_object();
    ARRAY_EACH (list, container_lists) {
        TREE_ELEMENTS (container, tree_get(spec, *list)) {
            size_t mark = validator_enter(self, AT("%s[%zu]", *list, container_index));
            const char *name = tree_string(container, "name");
            if (*name && first_container_named(spec, name) != container)
                field_error_with_value(self, FIELD_DUPLICATE, "name", tree_get(container, "name"),
                                       "");
            check_mounts(self, container, tree_get(spec, "volumes"));
            check_probes(self, container,
                         string_equal(*list, "initContainers") &&
                             !string_equal(tree_string(container, "restartPolicy"), "Always"));
            if (list == container_lists)
                check_host_ports(self, container, spec, host_ports);
            validator_leave(self, mark);
        }
    }
    if (string_equal(tree_string(spec, "dnsPolicy"), "None") && !tree_get(spec, "dnsConfig"))
        field_error(self, FIELD_REQUIRED, "dnsConfig",
                    "must provide `dnsConfig` when `dnsPolicy` is None");
}

static void check_template(struct validator *self, UNUSED const struct type *type, tree *template)
{
    validate_labels(self, "labels", tree_get(template, "metadata.labels"));
    validate_annotations(self, "annotations", tree_get(template, "metadata.annotations"));
    if (tree_get(template, "spec.ephemeralContainers"))
        field_error(self, FIELD_FORBIDDEN, "spec.ephemeralContainers",
                    "ephemeral containers not allowed in pod template");
}

static void check_amounts(struct validator *self, tree *resources, const char *side)
{
    if (!tree_is_object(tree_get(resources, side)))
        return;
    TREE_MEMBERS (name, value, tree_get(resources, side)) {
        struct field_path field = field_path_format("%s[%s]", side, name);
        bool is_qualified = strchr(name, '/');
        if (!is_qualified && !text_in_list(text_of(name), "cpu,memory,ephemeral-storage") &&
            !text_starts(text_of(name), "hugepages-"))
            field_error(self, FIELD_INVALID, field.text,
                        "\"%s\": must be a standard resource for containers", name);
        if (tree_quantity(value) < 0)
            field_invalid(self, field.text, value, "must be greater than or equal to 0");
        if (is_qualified && !strstr(name, "kubernetes.io/") && tree_quantity(value) % QUANTITY_ONE)
            field_invalid(self, field.text, value, "must be an integer");
    }
}

static void check_resources(struct validator *self, UNUSED const struct type *type, tree *resources)
{
    /* Older releases give claims this type too. */
    if (tree_get(resources, "requests.storage"))
        return;
    check_amounts(self, resources, "limits");
    check_amounts(self, resources, "requests");
    if (!tree_is_object(tree_get(resources, "requests")))
        return;
    TREE_MEMBERS (name, request, tree_get(resources, "requests")) {
        tree *limit = tree_member(tree_get(resources, "limits"), name);
        bool is_exact = (strchr(name, '/') && !strstr(name, "kubernetes.io/")) ||
                        text_starts(text_of(name), "hugepages-");
        if (is_exact && !limit)
            field_error(self, FIELD_REQUIRED, "limits",
                        "Limit must be set for non overcommitable resources");
        else if (limit && (is_exact ? tree_quantity(request) != tree_quantity(limit)
                                    : tree_quantity(request) > tree_quantity(limit)))
            field_invalid(self, "requests", request,
                          AT("must be %sequal to %s limit of %s", is_exact ? "" : "less than or ",
                             name, tree_string(limit, "")));
    }
}

/* Flags each member of a choice after the first, and returns how many there are. */
static int check_choice(struct validator *self, const struct type *type, tree *value,
                        const char *what)
{
    int count = 0;
    VECTOR_EACH (field, &type->fields) {
        struct field_path name = field_path_format("%.*s", TEXT_ARG(field->name));
        if (tree_member(value, name.text) && count++ && what)
            field_error(self, FIELD_FORBIDDEN, name.text, "may not specify more than 1 %s type",
                        what);
    }
    return count;
}

static void check_handler(struct validator *self, const struct type *type, tree *handler)
{
    if (!check_choice(self, type, handler, "handler"))
        field_error(self, FIELD_REQUIRED, "", "must specify a handler type");
}

static void check_volume(struct validator *self, const struct type *type, tree *volume)
{
    check_choice(self, type, volume, "volume");
    if (tree_get(volume, "configMap") && !*tree_string(volume, "configMap.name"))
        field_required(self, "configMap.name");
}

static void check_variable(struct validator *self, const struct type *type, tree *variable)
{
    static const char *const references[] = {"valueFrom.configMapKeyRef", "valueFrom.secretKeyRef"};
    tree *source = tree_get(variable, "valueFrom");
    if (!source)
        return;
    int count = check_choice(self, type_field(type, TEXT("valueFrom"))->type, source, NULL);
    if (count != 1 || *tree_string(variable, "value"))
        field_error(self, FIELD_INVALID, "valueFrom", "\"\": %s",
                    count == 1 ? "may not be specified when `value` is not empty"
                               : "must have exactly one source");
    ARRAY_EACH (path, references)
        if (tree_get(variable, *path))
            validate_word(self, AT("%s.name", *path),
                          tree_string(tree_get(variable, *path), "name"), problem_as_subdomain);
}

static void check_toleration(struct validator *self, UNUSED const struct type *type,
                             tree *toleration)
{
    enum { NUMERIC_TOLERATIONS_SINCE = 35 }; /* TaintTolerationComparisonOperators */
    bool tests_existence = string_equal(tree_string(toleration, "operator"), "Exists");
    if (!*tree_string(toleration, "key") && !tests_existence)
        field_error(self, FIELD_INVALID, "operator",
                    "\"%s\": operator must be Exists when `key` is empty",
                    tree_string(toleration, "operator"));
    if (tests_existence && *tree_string(toleration, "value"))
        field_invalid(self, "operator", tree_get(toleration, "value"),
                      "value must be empty when `operator` is 'Exists'");
    int64_t number;
    if (text_in_list(text_of(tree_string(toleration, "operator")), "Gt,Lt") &&
        self->request->api->catalog.minor >= NUMERIC_TOLERATIONS_SINCE &&
        !text_to_integer(text_of(tree_string(toleration, "value")), &number))
        field_invalid(self, "value", tree_get(toleration, "value"),
                      "must be an integer when `operator` is 'Gt' or 'Lt'");
    if (tree_get(toleration, "tolerationSeconds") &&
        !string_equal(tree_string(toleration, "effect"), "NoExecute"))
        field_error(self, FIELD_INVALID, "effect",
                    "\"%s\": effect must be 'NoExecute' when `tolerationSeconds` is set",
                    tree_string(toleration, "effect"));
}

static void check_requirement(struct validator *self, const struct type *type, tree *requirement)
{
    struct text test = text_of(tree_string(requirement, "operator"));
    size_t count = tree_length(tree_get(requirement, "values"));
    if (text_in_list(test, "In,NotIn")) {
        if (!count)
            field_error(self, FIELD_REQUIRED, "values",
                        "must be specified when `operator` is 'In' or 'NotIn'");
    } else if (text_in_list(test, "Exists,DoesNotExist")) {
        if (count)
            field_error(self, FIELD_FORBIDDEN, "values",
                        "may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
    } else if (!text_in_list(test, "Gt,Lt") || !text_starts(text_of(type->name), "core/")) {
        field_error(self, FIELD_INVALID, "operator", "\"%s\": not a valid selector operator",
                    test.data);
    } else if (count != 1) {
        field_error(self, FIELD_REQUIRED, "values",
                    "must be a single value when `operator` is 'Lt' or 'Gt'");
    }
}

void validate_access_modes(struct validator *self, tree *spec)
{
    if (!tree_length(tree_get(spec, "accessModes")))
        field_error(self, FIELD_REQUIRED, "accessModes", "at least 1 access mode is required");
    TREE_ELEMENTS (mode, tree_get(spec, "accessModes"))
        validate_among(self, "accessModes", mode,
                       TEXT("ReadOnlyMany,ReadWriteMany,ReadWriteOnce,ReadWriteOncePod"));
}

static void check_claim(struct validator *self, UNUSED const struct type *type, tree *spec)
{
    /* The real server checks a StatefulSet's templates only when it makes claims of them. */
    if (strstr(buffer_string(&self->path), "volumeClaimTemplates"))
        return;
    tree *size = tree_get(spec, "resources.requests.storage");
    validate_access_modes(self, spec);
    if (!size)
        field_required(self, "resources[storage]");
    else if (tree_quantity(size) <= 0)
        field_invalid(self, "resources[storage]", size, "must be greater than zero");
}

void validate_pod_part(struct validator *self, const struct type *type, tree *value)
{
    static const struct {
        const char *type;
        void (*check)(struct validator *self, const struct type *type, tree *value);
    } parts[] = {
        {"core/v1.EnvVar", check_variable},
        {"core/v1.LifecycleHandler", check_handler},
        {"core/v1.NodeSelectorRequirement", check_requirement},
        {"core/v1.PersistentVolumeClaimSpec", check_claim},
        {"core/v1.PodSpec", check_spec},
        {"core/v1.PodTemplateSpec", check_template},
        {"core/v1.ProbeHandler", check_handler},
        {"core/v1.ResourceRequirements", check_resources},
        {"core/v1.Toleration", check_toleration},
        {"core/v1.VolumeSource", check_volume},
        {"meta/v1.LabelSelectorRequirement", check_requirement},
    };
    ARRAY_EACH (part, parts)
        if (string_equal(part->type, type->name))
            part->check(self, type, value);
}
