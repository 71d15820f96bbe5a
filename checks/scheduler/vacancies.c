#include "checks/scheduler/vacancies.h"

#include "checks/scheduler/fit.h"

#include <assert.h>

/* What the pods on a node come to. */
struct load {
    amounts used;
    string_list names; /* which `used` borrows */
    string_list terms; /* of their required anti-affinity, each as "NAMESPACE JSON" */
    bool is_in_doubt;
};

struct candidate {
    const struct object *node;
    const struct object *shown; /* NULL unless the subject has it for open too */
    const amounts *used;
    bool is_hidden, is_in_doubt;
    size_t nominees;
};

typedef VECTOR(const struct candidate *) candidate_list;

/* An anti-affinity term of running pods, which keeps others out of their topology domains. */
struct exclusion {
    struct text namespace, term;
    selector labels;
    struct map domains; /* a set of the values of its topology key, as JSON */
};
typedef VECTOR(const struct exclusion *) exclusion_list;

struct survey {
    VECTOR(struct candidate) candidates;
    struct map indexes;    /* by a pin's key, to maps from its value to a candidate_list */
    struct map exclusions; /* by namespace and term */
    struct map found;      /* by what a pod needs, to a vacancy */
};

static void free_load(void *value)
{
    struct load *load = value;
    if (load) {
        amounts_free(&load->used);
        string_list_free(&load->names);
        string_list_free(&load->terms);
    }
    free(load);
}

/* Whether it is being resized, and does not say what it holds meanwhile; or, from 1.36, has cpu or
 * memory through a resource claim. */
static bool has_unknown_size(struct text status)
{
    if (!json_is_empty(json_get(status, "nodeAllocatableResourceClaimStatuses")))
        return true;
    bool is_resizing = text_contains(json_get(status, "conditions"), "PodResize") ||
                       json_get_word(status, "resize").size;
    if (is_resizing)
        JSON_ELEMENTS (container, json_get(status, "containerStatuses"))
            if (json_get(container.value, "resources").size ||
                json_get(container.value, "allocatedResources").size)
                return false;
    return is_resizing;
}

static const struct load *load_of(struct vacancies *vacancies, struct text node)
{
    struct map_entry *slot = map_slot(&vacancies->loads, node);
    if (slot->value)
        return slot->value;
    struct load *load = slot->value = NEW(struct load);
    MAP_EACH (entry, placement_pods_on(placement_of(vacancies->judge), node)) {
        const struct object *pod = entry->value;
        AUTO_AMOUNTS requests = pod_requests_at_most(pod->json);
        VECTOR_EACH (amount, &requests)
            amounts_add(&load->used, amount->name, amount->value);
        JSON_ELEMENTS (term, json_get(pod->json, "spec.affinity.podAntiAffinity."
                                                 "requiredDuringSchedulingIgnoredDuringExecution"))
            VECTOR_PUSH(&load->terms,
                        string_format("%s %.*s", pod->namespace, TEXT_ARG(term.value)));
        load->is_in_doubt |= has_unknown_size(json_get(pod->json, "status"));
    }
    VECTOR_EACH (amount, &load->used) {
        VECTOR_PUSH(&load->names, text_copy(amount->name));
        amount->name.data = load->names.items[load->names.count - 1];
    }
    return load;
}

/* Most changes are a kubelet's news, after which a pod weighs what it did. */
static bool weighs_the_same(const struct object *before, const struct object *after)
{
    return text_equal(json_get(before->json, "spec"), json_get(after->json, "spec")) &&
           placement_fingerprint(before) == placement_fingerprint(after) &&
           has_unknown_size(json_get(before->json, "status")) ==
               has_unknown_size(json_get(after->json, "status"));
}

void vacancies_note(struct vacancies *vacancies, const struct change *change)
{
    assert(!vacancies->survey);
    const struct object *object = change->object;
    if (string_equal(collection_name(object->collection), "nodes") &&
        change->type == CHANGE_DELETED)
        free_load(map_remove(&vacancies->loads, text_of(object->key)));
    if (!vacancies->loads.count || !string_equal(collection_name(object->collection), "pods") ||
        (change->type == CHANGE_MODIFIED && weighs_the_same(change->previous, object)))
        return;
    free_load(map_remove(&vacancies->loads, json_word(object->node)));
    if (change->previous)
        free_load(map_remove(&vacancies->loads, json_word(change->previous->node)));
}

/* Absent if the node is in none. */
static struct text domain_of(const struct exclusion *exclusion, const struct object *node)
{
    struct text key = json_get_word(exclusion->term, "topologyKey");
    if (!key.size)
        return TEXT("everywhere");
    return node ? json_member(node->labels, key) : NO_TEXT;
}

static void add_exclusion(struct survey *survey, const char *spelling,
                          const struct candidate *origin)
{
    struct map_entry *slot = map_slot(&survey->exclusions, text_of(spelling));
    if (!slot->value) {
        struct exclusion *added = slot->value = NEW(struct exclusion);
        added->term = slot->key;
        added->namespace = text_cut(&added->term, ' ');
        selector_read_object(json_get(added->term, "labelSelector"), &added->labels);
    }
    struct exclusion *exclusion = slot->value;
    struct text domains[] = {domain_of(exclusion, origin->node),
                             domain_of(exclusion, origin->shown)};
    ARRAY_EACH (domain, domains)
        if (domain->size)
            map_put(&exclusion->domains, *domain, exclusion);
}

static void free_exclusion(void *value)
{
    struct exclusion *exclusion = value;
    selector_free(&exclusion->labels);
    map_clear(&exclusion->domains, NULL);
    free(exclusion);
}

/* Before 1.22, a scheduler ignored `namespaceSelector`. */
static bool is_aimed_at(const struct exclusion *exclusion, const struct object *pod,
                        const struct object *namespace)
{
    if (json_kind(json_get(exclusion->term, "labelSelector")) != JSON_OBJECT ||
        !selector_matches_labels(&exclusion->labels, pod->labels))
        return false;
    struct text listed = json_get(exclusion->term, "namespaces");
    bool is_listed = json_is_empty(listed) ? text_is(exclusion->namespace, pod->namespace)
                                           : json_find(listed, "", pod->namespace).size;
    return is_listed || selector_object_holds(json_get(exclusion->term, "namespaceSelector"),
                                              namespace ? namespace->labels : NO_TEXT);
}

static struct text nominated_node(const struct object *pod)
{
    return json_get_word(pod->json, "status.nominatedNodeName");
}

static struct survey *survey_nodes(struct vacancies *vacancies)
{
    const struct judge *judge = vacancies->judge;
    struct survey *survey = NEW(struct survey);
    struct map nominees = {0}; /* by node, to a size_t */
    MAP_EACH (entry, placement_pods_on(placement_of(judge), NO_TEXT)) {
        struct map_entry *slot = map_slot(&nominees, nominated_node(entry->value));
        if (!slot->value)
            slot->value = NEW(size_t);
        *(size_t *)slot->value += 1;
    }
    struct store *store = fakeapi_store(judge->api);
    STORE_EACH (each, store_collection(store, "nodes")) {
        const struct load *load = load_of(vacancies, each.key);
        const struct seen_object *known = view_of(&judge->view, "nodes", each.key.data);
        const size_t *count = map_get(&nominees, each.key);
        struct candidate candidate = {.node = each.object,
                                      .shown = known ? known->latest : NULL,
                                      .used = &load->used,
                                      .is_hidden = known && known->is_hidden,
                                      .nominees = count ? *count : 0};
        VECTOR_EACH (term, &load->terms)
            add_exclusion(survey, *term, &candidate);
        if (candidate.shown && !fit_is_open(candidate.shown->json))
            candidate.shown = NULL;
        if (!candidate.node)
            continue;
        candidate.is_in_doubt = load->is_in_doubt || !fit_is_open(candidate.node->json);
        VECTOR_PUSH(&survey->candidates, candidate);
    }
    map_clear(&nominees, free);
    return survey;
}

/* A pod, with what has been worked out about it. */
struct applicant {
    const struct object *pod;
    amounts requests;
    exclusion_list exclusions; /* that are aimed at it */
};

static bool fits(const struct applicant *applicant, const struct object *node, const amounts *used)
{
    VECTOR_EACH (exclusion, &applicant->exclusions)
        if (map_get(&(*exclusion)->domains, domain_of(*exclusion, node)))
            return false;
    return fit_has_room(&applicant->requests, used, node->json) &&
           fit_allows(applicant->pod->json, node->json);
}

static enum vacancy_kind weigh(const struct applicant *applicant, const struct candidate *candidate)
{
    if (!fits(applicant, candidate->node, candidate->used))
        return VACANCY_NONE;
    /* A scheduler may keep a node for the pods that it has nominated there. */
    size_t own = text_is(nominated_node(applicant->pod), candidate->node->name);
    if (candidate->is_in_doubt || candidate->nominees > own)
        return VACANCY_DOUBTFUL;
    if (candidate->is_hidden)
        return VACANCY_HIDDEN;
    bool is_shown = candidate->shown == candidate->node ||
                    (candidate->shown && fits(applicant, candidate->shown, candidate->used));
    return is_shown ? VACANCY_SHOWN : VACANCY_WITHHELD;
}

/* All that `weigh` reads of a pod. */
static void write_needs(struct buffer *out, const struct applicant *applicant)
{
    fit_write_wishes(out, applicant->pod->json);
    buffer_printf(out, "%.*s\n", TEXT_ARG(nominated_node(applicant->pod)));
    VECTOR_EACH (exclusion, &applicant->exclusions)
        buffer_printf(out, "%p ", (const void *)*exclusion);
    VECTOR_EACH (amount, &applicant->requests) {
        buffer_printf(out, "\n%.*s ", TEXT_ARG(amount->name));
        buffer_append(out, (struct text){(const char *)&amount->value, sizeof amount->value});
    }
}

static void free_list(void *list)
{
    free(((candidate_list *)list)->items);
    free(list);
}

static void free_index(void *index)
{
    map_clear(index, free_list);
    free(index);
}

/* Those that have what the pin asks for; NULL if there are none. Each pod of a DaemonSet names a
 * node of its own, and must not cost a look at all the others. */
static const candidate_list *candidates_for(struct survey *survey, struct pin pin)
{
    AUTO_FREE char *name = string_format("%d%.*s", pin.value.size > 0, TEXT_ARG(pin.key));
    struct map_entry *index = map_slot(&survey->indexes, text_of(name));
    if (index->value)
        return map_get(index->value, pin.value);
    index->value = NEW(struct map);
    VECTOR_EACH (candidate, &survey->candidates) {
        struct text value = NO_TEXT;
        if (pin.key.size)
            value = json_word(json_member(candidate->node->labels, pin.key));
        else if (pin.value.size)
            value = text_of(candidate->node->name);
        struct map_entry *slot = map_slot(index->value, value);
        if (!slot->value)
            slot->value = NEW(candidate_list);
        VECTOR_PUSH((candidate_list *)slot->value, candidate);
    }
    return map_get(index->value, pin.value);
}

static struct vacancy search(struct survey *survey, const struct applicant *applicant)
{
    struct vacancy best = {VACANCY_NONE, NULL};
    const candidate_list *candidates = candidates_for(survey, fit_pin_of(applicant->pod->json));
    for (size_t i = 0; candidates && i < candidates->count && best.kind != VACANCY_SHOWN; i++) {
        enum vacancy_kind kind = weigh(applicant, candidates->items[i]);
        if (kind > best.kind)
            best = (struct vacancy){kind, candidates->items[i]->node};
    }
    return best;
}

/* Replicas need the same, so the nodes are gone through once for all of them. */
struct vacancy vacancies_find(struct vacancies *vacancies, const struct object *pod)
{
    if (!vacancies->survey)
        vacancies->survey = survey_nodes(vacancies);
    struct survey *survey = vacancies->survey;
    const struct object *namespace =
        store_find(fakeapi_store(vacancies->judge->api), "namespaces", pod->namespace);
    struct applicant applicant = {.pod = pod, .requests = pod_requests_at_most(pod->json)};
    MAP_EACH (entry, &survey->exclusions)
        if (is_aimed_at(entry->value, pod, namespace))
            VECTOR_PUSH(&applicant.exclusions, entry->value);
    AUTO_BUFFER needs = {0};
    write_needs(&needs, &applicant);
    struct map_entry *slot = map_slot(&survey->found, buffer_text(&needs));
    if (!slot->value) {
        struct vacancy *found = slot->value = NEW(struct vacancy);
        *found = search(survey, &applicant);
    }
    amounts_free(&applicant.requests);
    free(applicant.exclusions.items);
    return *(struct vacancy *)slot->value;
}

void vacancies_forget(struct vacancies *vacancies)
{
    struct survey *survey = vacancies->survey;
    if (!survey)
        return;
    free(survey->candidates.items);
    map_clear(&survey->indexes, free_index);
    map_clear(&survey->exclusions, free_exclusion);
    map_clear(&survey->found, free);
    free(survey);
    vacancies->survey = NULL;
}

void vacancies_free(struct vacancies *vacancies)
{
    vacancies_forget(vacancies);
    map_clear(&vacancies->loads, free_load);
}
