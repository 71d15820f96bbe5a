#include "checks/scheduler/census.h"

#include "checks/canary.h"
#include "checks/scheduler/fingerprint.h"
#include "checks/scheduler/nodes.h"

enum { MOST_NODE_MEMOS = 256 };

/* No label has this key, so it stands for the pod's namespace. */
#define NAMESPACE_KEY TEXT("/")

/* A version of a pod, and the entry of the store that it is or was in. */
struct filed_pod {
    const struct object *object;
    struct map_entry *entry;
};

/* Maps of maps */

static struct map *inner_map(struct map *outer, struct text key)
{
    struct map_entry *slot = map_slot(outer, key);
    if (!slot->value)
        slot->value = NEW(struct map);
    return slot->value;
}

static const struct map *inner_or_none(const struct map *outer, struct text key)
{
    static const struct map none;
    const struct map *inner = map_get(outer, key);
    return inner ? inner : &none;
}

static void free_inner(void *map)
{
    map_clear(map, NULL);
    free(map);
}

static void free_index(void *index)
{
    map_clear(index, free_inner);
    free(index);
}

static void remove_inner(struct map *outer, struct text key, struct text inner_key)
{
    struct map *inner = map_get(outer, key);
    if (inner)
        map_remove(inner, inner_key);
    if (inner && !inner->count)
        free_inner(map_remove(outer, key));
}

/* Puts the pod into one group of an index, or takes it out. */
static void file(struct map *index, struct text group, const struct filed_pod *pod, bool is_in)
{
    if (is_in)
        map_put(inner_map(index, group), text_of(pod->object->key), pod->entry);
    else
        remove_inner(index, group, text_of(pod->object->key));
}

/* Pods */

static void file_by_label(struct map *index, struct text key, const struct filed_pod *pod,
                          bool is_in)
{
    struct text value = text_equal(key, NAMESPACE_KEY)
                            ? text_of(pod->object->namespace)
                            : json_word(json_member(pod->object->labels, key));
    if (value.data)
        file(index, value, pod, is_in);
}

/* "KEY=VALUE" of a label that every pod which the term selects has, or "". The caller frees it. */
static char *pin_of(const struct term *term)
{
    VECTOR_EACH (each, &term->labels)
        if (!term->is_unclear && each->test == SELECT_IN && each->values.count == 1)
            return string_format("%s=%s", each->key, each->values.items[0]);
    return string_copy("");
}

static void free_repeller(void *value)
{
    struct repeller *repeller = value;
    term_free(&repeller->term);
    map_clear(&repeller->pods, NULL);
    free(repeller);
}

/* Its term lies in its own key, and so outlives the pod that brought it. */
static struct repeller *new_repeller(struct census *census, struct text spelling,
                                     struct text labels)
{
    struct repeller *repeller = NEW(struct repeller);
    struct text namespace = text_cut(&spelling, '\n'), json = text_cut(&spelling, '\n');
    repeller->term =
        term_read(TERM_AFFINITY, json, (struct pod_identity){namespace, labels}, census->minor);
    const selector *selectors[] = {&repeller->term.labels, &repeller->term.surmised};
    ARRAY_EACH (each, selectors)
        VECTOR_EACH (requirement, *each)
            map_put(&census->repelled_keys, text_of(requirement->key), census);
    return repeller;
}

static void file_repeller(struct census *census, struct text json, const struct filed_pod *pod,
                          bool is_in)
{
    const struct object *object = pod->object;
    SCOPED(term_free)
    struct term term = term_read(TERM_AFFINITY, json, identity_of(object), census->minor);
    AUTO_FREE char *pin = pin_of(&term);
    AUTO_BUFFER spelling = {0};
    buffer_printf(&spelling, "%s\n%.*s\n", object->namespace, TEXT_ARG(json));
    selector_write(&spelling, &term.surmised);
    struct map_entry *slot =
        map_slot(inner_map(&census->repellers, text_of(pin)), buffer_text(&spelling));
    if (!slot->value)
        slot->value = new_repeller(census, slot->key, object->labels);
    struct repeller *repeller = slot->value;
    if (is_in)
        map_put(&repeller->pods, text_of(object->key), pod->entry);
    else
        map_remove(&repeller->pods, text_of(object->key));
    if (repeller->pods.count)
        return;
    free_repeller(repeller);
    remove_inner(&census->repellers, text_of(pin), buffer_text(&spelling));
}

char *claim_key_of(const struct object *pod, struct text volume)
{
    struct text name = json_get_word(volume, "persistentVolumeClaim.claimName");
    if (name.size)
        return string_format("%s/%.*s", pod->namespace, TEXT_ARG(name));
    if (json_kind(json_get(volume, "ephemeral")) != JSON_OBJECT)
        return NULL;
    return string_format("%s-%.*s", pod->key, TEXT_ARG(json_get_word(volume, "name")));
}

static void free_load(void *load)
{
    if (load)
        load_free(load);
    free(load);
}

static void file_everywhere(struct census *census, const struct filed_pod *pod, bool is_in)
{
    struct text node = json_word(pod->object->node);
    struct text spec = pod->object->spec;
    file(&census->by_node, node, pod, is_in);
    MAP_EACH (index, &census->by_label)
        file_by_label(index->value, index->key, pod, is_in);
    JSON_ELEMENTS (term, json_get(spec, "affinity.podAntiAffinity." REQUIRED))
        file_repeller(census, term.value, pod, is_in);
    JSON_ELEMENTS (volume, json_get(spec, "volumes")) {
        AUTO_FREE char *claim = claim_key_of(pod->object, volume.value);
        if (claim)
            file(&census->by_claim, text_of(claim), pod, is_in);
    }
    struct load *load = map_get(&census->loads, node);
    if (load && is_in)
        load_add(load, pod->object->json);
    else if (load)
        free_load(map_remove(&census->loads, node));
}

static void note_pod(struct census *census, const struct change *change)
{
    const struct object *before = change->previous, *after = change->object;
    uint64_t fingerprint = change->type == CHANGE_DELETED ? 0 : scheduler_fingerprint(after);
    uint64_t earlier = before ? scheduler_fingerprint(before) : 0;
    /* Most changes are a kubelet's news, after which a pod counts as it did. */
    if (fingerprint == earlier)
        return;
    if (earlier)
        file_everywhere(census, &(struct filed_pod){before, change->entry}, false);
    if (fingerprint)
        file_everywhere(census, &(struct filed_pod){after, change->entry}, true);
}

/* Nodes */

/* Adds the node to the counts, or with a `sign` of -1 takes it away. */
static void count_node(struct census *census, struct text spec, int sign)
{
    census->tainted_nodes += sign * !json_is_empty(json_get(spec, "taints"));
    census->cordoned_nodes += sign * json_get_bool(spec, "unschedulable");
}

static void note_node(struct census *census, const struct change *change)
{
    const struct object *node = change->object;
    struct text before = change->previous ? change->previous->spec : NO_TEXT;
    struct text after = change->type == CHANGE_DELETED ? NO_TEXT : node->spec;
    if (change->previous && change->type != CHANGE_DELETED && text_equal(before, after) &&
        text_equal(change->previous->labels, node->labels))
        return;
    map_clear(&census->node_memos, free_inner);
    map_clear(&census->domains, free_index);
    if (change->type == CHANGE_DELETED)
        free_load(map_remove(&census->loads, text_of(node->key)));
    if (!canary_is(node->name)) {
        count_node(census, before, -1);
        count_node(census, after, 1);
    }
}

void census_note(struct census *census, const struct change *change)
{
    const char *collection = collection_name(change->object->collection);
    if (string_equal(collection, "pods"))
        note_pod(census, change);
    else if (string_equal(collection, "nodes"))
        note_node(census, change);
    if (census->node_memos.count > MOST_NODE_MEMOS)
        map_clear(&census->node_memos, free_inner);
}

void census_free(struct census *census)
{
    MAP_EACH (pin, &census->repellers)
        map_clear(pin->value, free_repeller);
    struct map *maps[] = {&census->by_node, &census->by_claim, &census->repellers,
                          &census->node_memos};
    ARRAY_EACH (map, maps)
        map_clear(*map, free_inner);
    map_clear(&census->by_label, free_index);
    map_clear(&census->domains, free_index);
    map_clear(&census->repelled_keys, NULL);
    map_clear(&census->loads, free_load);
}

/* Questions */

const struct map *census_on(const struct census *census, struct text node)
{
    return inner_or_none(&census->by_node, node);
}

const struct map *census_using(const struct census *census, const char *claim_key)
{
    return inner_or_none(&census->by_claim, text_of(claim_key));
}

const struct load *census_load(struct census *census, struct text node)
{
    struct map_entry *slot = map_slot(&census->loads, node);
    if (!slot->value) {
        slot->value = NEW(struct load);
        MAP_EACH (entry, census_on(census, node))
            load_add(slot->value, census_pod(entry)->json);
    }
    return slot->value;
}

static const struct map *index_by(struct census *census, struct text key)
{
    struct map *index = map_get(&census->by_label, key);
    if (index)
        return index;
    index = inner_map(&census->by_label, key);
    MAP_EACH (node, &census->by_node)
        MAP_EACH (entry, node->value)
            file_by_label(index, key, &(struct filed_pod){census_pod(entry), entry->value}, true);
    return index;
}

static bool has_value(const struct requirement *requirement, char *const *end, const char *value)
{
    for (char *const *each = requirement->values.items; each < end; each++)
        if (string_equal(*each, value))
            return true;
    return false;
}

/* Returns how many pods the groups have. */
static size_t list_groups(const struct map *index, const struct requirement *requirement,
                          group_list *groups)
{
    if (requirement->test == SELECT_EXISTS)
        MAP_EACH (entry, index)
            VECTOR_PUSH(groups, entry->value);
    else
        VECTOR_EACH (value, &requirement->values)
            if (!has_value(requirement, value, *value))
                VECTOR_PUSH(groups, inner_or_none(index, text_of(*value)));
    size_t count = 0;
    VECTOR_EACH (group, groups)
        count += (*group)->count;
    return count;
}

group_list census_candidates(struct census *census, const struct term *term)
{
    group_list best = {0};
    size_t fewest = term->selects_nothing && !term->is_unclear ? 0 : SIZE_MAX;
    VECTOR_EACH (requirement, &term->labels) {
        if (term->is_unclear ||
            (requirement->test != SELECT_IN && requirement->test != SELECT_EXISTS))
            continue;
        group_list groups = {0};
        size_t count =
            list_groups(index_by(census, text_of(requirement->key)), requirement, &groups);
        free(count < fewest ? best.items : groups.items);
        best = count < fewest ? groups : best;
        fewest = MIN(fewest, count);
    }
    if (fewest != SIZE_MAX)
        return best;
    if (json_is_empty(term->listed) && !term->namespace_selector.size)
        VECTOR_PUSH(&best, inner_or_none(index_by(census, NAMESPACE_KEY), term->namespace));
    else
        MAP_EACH (node, &census->by_node)
            VECTOR_PUSH(&best, node->value);
    return best;
}

static void list_repellers(const struct census *census, const char *pin, repeller_list *list)
{
    MAP_EACH (entry, inner_or_none(&census->repellers, text_of(pin)))
        VECTOR_PUSH(list, entry->value);
}

repeller_list census_repellers(const struct census *census, struct text labels)
{
    repeller_list list = {0};
    list_repellers(census, "", &list);
    JSON_MEMBERS (label, census->repellers.count ? labels : NO_TEXT) {
        AUTO_FREE char *pin =
            string_format("%.*s=%.*s", TEXT_ARG(label.key), TEXT_ARG(json_word(label.value)));
        list_repellers(census, pin, &list);
    }
    return list;
}

struct map *census_node_memo(struct census *census, struct text name)
{
    return inner_map(&census->node_memos, name);
}

const struct map *census_domain(struct census *census, const struct collection *nodes,
                                struct text key, struct text value)
{
    struct map *index = map_get(&census->domains, key);
    if (!index) {
        index = inner_map(&census->domains, key);
        STORE_EACH (each, nodes) {
            struct text label = each.object ? json_member(each.object->labels, key) : NO_TEXT;
            if (label.size)
                map_put(inner_map(index, label), each.key, index);
        }
    }
    return inner_or_none(index, value);
}
