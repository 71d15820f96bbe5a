#include "tools/reference/filters.h"

#include "common/kube/selector.h"

#define HARD "requiredDuringSchedulingIgnoredDuringExecution"

struct neighbour {
    struct text pod, node; /* the node is absent if it is gone */
    bool is_here;
};

/* One pod on one node. */
struct trial {
    const struct cluster *cluster;
    struct text pod, node;
    VECTOR(struct neighbour) neighbours;
};

static bool has(const struct trial *trial, enum scheduler_bug bug)
{
    return subject_has(trial->cluster->subject, bug);
}

static struct text lookup(const struct map *objects, struct text key)
{
    return text_of(map_get(objects, key));
}

static struct text label(struct text object, struct text key)
{
    return json_member(json_get(object, "metadata.labels"), key);
}

static struct text namespace_of(struct text pod)
{
    return json_get_word(pod, "metadata.namespace");
}

static bool lists(struct text array, struct text word)
{
    JSON_ELEMENTS (each, array)
        if (text_equal(json_word(each.value), word))
            return true;
    return false;
}

/* The node itself */

static bool is_uncordoned(const struct trial *trial)
{
    return !json_get_bool(trial->node, "spec.unschedulable");
}

static bool tolerates_all(struct text pod, struct text node)
{
    JSON_ELEMENTS (taint, json_get(node, "spec.taints"))
        if (!pod_tolerates(pod, taint.value))
            return false;
    return true;
}

static bool is_tolerated(const struct trial *trial)
{
    return tolerates_all(trial->pod, trial->node);
}

static bool has_labels(struct text node, struct text wanted)
{
    JSON_MEMBERS (each, wanted)
        if (!text_equal(label(node, each.key), each.value))
            return false;
    return true;
}

static bool is_selected(const struct trial *trial)
{
    return has_labels(trial->node, json_get(trial->pod, "spec.nodeSelector"));
}

static bool meets_a_term(struct text node, struct text required)
{
    JSON_ELEMENTS (term, json_get(required, "nodeSelectorTerms")) {
        struct text fields = json_get(term.value, "matchFields");
        bool meets =
            selector_object_holds(term.value, json_get(node, "metadata.labels")) &&
            !(json_is_empty(fields) && json_is_empty(json_get(term.value, "matchExpressions")));
        JSON_ELEMENTS (field, fields)
            meets &= lists(json_get(field.value, "values"), json_get_word(node, "metadata.name")) ==
                     text_is(json_get_word(field.value, "operator"), "In");
        if (meets)
            return true;
    }
    return !required.size;
}

static bool has_node_affinity(const struct trial *trial)
{
    return meets_a_term(trial->node, json_get(trial->pod, "spec.affinity.nodeAffinity." HARD));
}

/* Other pods */

static bool share_domain(struct text term, struct text one, struct text other)
{
    struct text key = json_get_word(term, "topologyKey");
    return label(one, key).size && text_equal(label(one, key), label(other, key));
}

/* The apiserver has merged the term's `matchLabelKeys` into its selector. */
static bool is_about(const struct trial *trial, struct text term, struct text owner,
                     struct text pod)
{
    if (!selector_object_holds(json_get(term, "labelSelector"), json_get(pod, "metadata.labels")))
        return false;
    struct text names = json_get(term, "namespaces"), choice = json_get(term, "namespaceSelector");
    if (has(trial, OWN_NAMESPACE_ONLY) || (json_is_empty(names) && !choice.size))
        return text_equal(namespace_of(owner), namespace_of(pod));
    struct text namespace = lookup(trial->cluster->namespaces, namespace_of(pod));
    return lists(names, namespace_of(pod)) ||
           selector_object_holds(choice, json_get(namespace, "metadata.labels"));
}

static bool has_company(const struct trial *trial)
{
    JSON_ELEMENTS (term, json_get(trial->pod, "spec.affinity.podAffinity." HARD)) {
        bool is_near = false, is_anywhere = false;
        struct text key = json_get_word(term.value, "topologyKey");
        VECTOR_EACH (other, &trial->neighbours) {
            if (label(other->node, key).size &&
                is_about(trial, term.value, trial->pod, other->pod)) {
                is_anywhere = true;
                is_near |= share_domain(term.value, trial->node, other->node);
            }
        }
        bool may_start = !is_anywhere && label(trial->node, key).size &&
                         is_about(trial, term.value, trial->pod, trial->pod) &&
                         !has(trial, REFUSE_FIRST_OF_GROUP);
        if (!is_near && !may_start)
            return false;
    }
    return true;
}

static bool shuns(const struct trial *trial, const struct neighbour *near, struct text owner,
                  struct text pod)
{
    JSON_ELEMENTS (term, json_get(owner, "spec.affinity.podAntiAffinity." HARD))
        if (share_domain(term.value, trial->node, near->node) &&
            is_about(trial, term.value, owner, pod))
            return true;
    return false;
}

static bool shuns_none(const struct trial *trial)
{
    VECTOR_EACH (other, &trial->neighbours)
        if (shuns(trial, other, trial->pod, other->pod))
            return false;
    return true;
}

static bool is_shunned_by_none(const struct trial *trial)
{
    VECTOR_EACH (other, &trial->neighbours)
        if (shuns(trial, other, other->pod, trial->pod))
            return false;
    return true;
}

static bool is_spread_over(const struct trial *trial, struct text constraint, struct text node)
{
    struct text pod = trial->pod;
    bool is_wanted = has_labels(node, json_get(pod, "spec.nodeSelector")) &&
                     meets_a_term(node, json_get(pod, "spec.affinity.nodeAffinity." HARD));
    return label(node, json_get_word(constraint, "topologyKey")).size &&
           (is_wanted || text_is(json_get_word(constraint, "nodeAffinityPolicy"), "Ignore")) &&
           (!text_is(json_get_word(constraint, "nodeTaintsPolicy"), "Honor") ||
            tolerates_all(pod, node));
}

static bool is_counted(const struct trial *trial, struct text constraint, struct text pod)
{
    JSON_ELEMENTS (key, json_get(constraint, "matchLabelKeys")) {
        struct text own = label(trial->pod, json_word(key.value));
        if (own.size && !text_equal(own, label(pod, json_word(key.value))))
            return false;
    }
    return is_about(trial, constraint, trial->pod, pod) &&
           !json_get(pod, "metadata.deletionTimestamp").size;
}

static int64_t count_near(const struct trial *trial, struct text constraint, struct text node)
{
    int64_t count = 0;
    VECTOR_EACH (other, &trial->neighbours)
        count += share_domain(constraint, node, other->node) &&
                 is_spread_over(trial, constraint, other->node) &&
                 is_counted(trial, constraint, other->pod);
    return count;
}

static int64_t count_in_emptiest(const struct trial *trial, struct text constraint)
{
    struct map domains = {0};
    int64_t fewest = INT32_MAX;
    MAP_EACH (entry, trial->cluster->nodes) {
        struct text node = text_of(entry->value);
        if (!is_spread_over(trial, constraint, node) ||
            map_put(&domains, label(node, json_get_word(constraint, "topologyKey")), entry))
            continue;
        int64_t count = count_near(trial, constraint, node);
        fewest = MIN(fewest, count);
    }
    bool are_enough = (int64_t)domains.count >= json_get_integer(constraint, "minDomains", 1);
    map_clear(&domains, NULL);
    return are_enough ? fewest : 0;
}

static bool is_spread(const struct trial *trial)
{
    JSON_ELEMENTS (each, json_get(trial->pod, "spec.topologySpreadConstraints")) {
        if (text_is(json_get_word(each.value, "whenUnsatisfiable"), "ScheduleAnyway"))
            continue;
        int64_t count =
            count_near(trial, each.value, trial->node) + is_counted(trial, each.value, trial->pod);
        if (!share_domain(each.value, trial->node, trial->node) ||
            count - count_in_emptiest(trial, each.value) >
                json_get_integer(each.value, "maxSkew", 1))
            return false;
    }
    return true;
}

static bool is_wildcard(struct text address)
{
    return !address.size || text_is(address, "0.0.0.0");
}

typedef VECTOR(struct text) port_list;

/* Of its containers and its sidecars. The caller frees the items. */
static port_list host_ports_of(struct text pod)
{
    static const char *const lists[] = {"spec.containers", "spec.initContainers"};
    port_list ports = {0};
    ARRAY_EACH (list, lists) {
        JSON_ELEMENTS (container, json_get(pod, *list)) {
            bool keeps_running =
                list == lists || text_is(json_get_word(container.value, "restartPolicy"), "Always");
            JSON_ELEMENTS (port, json_get(container.value, "ports"))
                if (keeps_running && json_get_integer(port.value, "hostPort", 0))
                    VECTOR_PUSH(&ports, port.value);
        }
    }
    return ports;
}

static bool listens_on(struct text pod, struct text wanted)
{
    struct text address = json_get_word(wanted, "hostIP");
    port_list ports = host_ports_of(pod);
    bool listens = false;
    VECTOR_EACH (port, &ports) {
        struct text own = json_get_word(*port, "hostIP");
        listens |= text_equal(json_get(*port, "hostPort"), json_get(wanted, "hostPort")) &&
                   text_equal(json_get(*port, "protocol"), json_get(wanted, "protocol")) &&
                   (is_wildcard(own) || is_wildcard(address) || text_equal(own, address));
    }
    free(ports.items);
    return listens;
}

static bool has_free_ports(const struct trial *trial)
{
    port_list ports = host_ports_of(trial->pod);
    bool is_taken = false;
    VECTOR_EACH (port, &ports)
        VECTOR_EACH (other, &trial->neighbours)
            is_taken |= other->is_here && listens_on(other->pod, *port);
    free(ports.items);
    return !is_taken;
}

/* Volumes */

#define CLAIM_NAME "persistentVolumeClaim.claimName"

static struct text claim_of(const struct trial *trial, struct text volume)
{
    AUTO_FREE char *key = string_format("%.*s/%.*s", TEXT_ARG(namespace_of(trial->pod)),
                                        TEXT_ARG(json_get_word(volume, CLAIM_NAME)));
    return lookup(trial->cluster->claims, text_of(key));
}

static bool reaches_volumes(const struct trial *trial)
{
    JSON_ELEMENTS (each, json_get(trial->pod, "spec.volumes")) {
        struct text claim = claim_of(trial, each.value),
                    name = json_get_word(claim, "spec.volumeName");
        struct text volume = lookup(trial->cluster->volumes, name);
        if ((json_get(each.value, CLAIM_NAME).size && !claim.size) || (name.size && !volume.size) ||
            !meets_a_term(trial->node, json_get(volume, "spec.nodeAffinity.required")))
            return false;
    }
    return true;
}

static bool has_claims_to_itself(const struct trial *trial)
{
    JSON_ELEMENTS (each, json_get(trial->pod, "spec.volumes")) {
        if (!lists(json_get(claim_of(trial, each.value), "spec.accessModes"),
                   TEXT("ReadWriteOncePod")))
            continue;
        AUTO_FREE char *name = json_get_string(each.value, CLAIM_NAME);
        VECTOR_EACH (other, &trial->neighbours)
            if (text_equal(namespace_of(other->pod), namespace_of(trial->pod)) &&
                json_find(json_get(other->pod, "spec.volumes"), CLAIM_NAME, name).size)
                return false;
    }
    return true;
}

static const struct {
    bool (*passes)(const struct trial *trial);
    enum scheduler_bug skipped_by;
} filters[] = {
    {is_uncordoned, IGNORE_CORDONS},
    {is_tolerated, IGNORE_TAINTS},
    {is_selected, IGNORE_NODE_SELECTORS},
    {has_node_affinity, IGNORE_NODE_AFFINITY},
    {reaches_volumes, IGNORE_VOLUME_AFFINITY},
    {has_claims_to_itself, SHARE_SINGLE_POD_CLAIMS},
    {has_free_ports, IGNORE_HOST_PORTS},
    {has_company, IGNORE_POD_AFFINITY},
    {shuns_none, IGNORE_ANTI_AFFINITY},
    {is_shunned_by_none, ONE_WAY_ANTI_AFFINITY},
    {is_spread, IGNORE_SPREAD},
};

static bool is_present(const struct cluster *cluster, struct text uid)
{
    return !cluster->absent || !map_get(cluster->absent, uid);
}

static quantity cpu_left(const struct cluster *cluster, struct text pod, struct text node)
{
    AUTO_AMOUNTS wanted = pod_requests_at_most(pod);
    AUTO_AMOUNTS left = {0};
    JSON_MEMBERS (resource, node_allocatable(node))
        amounts_add(&left, resource.key, quantity_from_json(resource.value));
    static const struct map none;
    const struct map *pods = map_get(cluster->pods, json_get_word(node, "metadata.name"));
    MAP_EACH (entry, pods ? pods : &none) {
        AUTO_AMOUNTS taken = pod_requests_at_most(text_of(entry->value));
        VECTOR_EACH (amount, &taken)
            amounts_add(&left, amount->name, is_present(cluster, entry->key) ? -amount->value : 0);
    }
    VECTOR_EACH (amount, &wanted)
        if (amount->value > 0 && amount->value > amounts_get(&left, amount->name))
            return -1;
    return MAX(amounts_get(&left, TEXT("cpu")) - amounts_get(&wanted, TEXT("cpu")), 0);
}

quantity filters_room_after(const struct cluster *cluster, struct text pod, struct text node)
{
    quantity left = cpu_left(cluster, pod, node);
    if (left < 0)
        return left;
    struct trial trial = {cluster, pod, .node = node};
    struct text name = json_get_word(node, "metadata.name");
    MAP_EACH (host, cluster->pods)
        MAP_EACH (entry, host->value)
            if (is_present(cluster, entry->key))
                VECTOR_PUSH(&trial.neighbours, (struct neighbour){text_of(entry->value),
                                                                  lookup(cluster->nodes, host->key),
                                                                  text_equal(host->key, name)});
    ARRAY_EACH (filter, filters)
        if (left >= 0 && !has(&trial, filter->skipped_by) && !filter->passes(&trial))
            left = -1;
    free(trial.neighbours.items);
    return left;
}
