#include "checks/scheduler/vacancies.h"

#include "checks/scheduler/fingerprint.h"
#include "checks/scheduler/fit.h"
#include "checks/scheduler/node_rules.h"
#include "checks/scheduler/nodes.h"
#include "checks/scheduler/unknowns.h"

#include <assert.h>

struct candidate {
    const struct object *node;
    const struct load *load;
    amounts limits;
    size_t nominees;
};
typedef VECTOR(const struct candidate *) candidate_list;

struct survey {
    struct views store, shown;
    VECTOR(struct candidate) candidates;
    /* Pods that a scheduler may have set room aside for, on any node, while it waits for a volume
     * or for the rest of a gang. */
    struct load reserved;
    struct map reserving;       /* a set of their keys */
    struct map indexes;         /* by a pin's key, to maps from its value to a candidate_list */
    struct map roomy;           /* by a pin and requests, to a candidate_list */
    struct map found;           /* by all that a pod needs, to a vacancy */
    struct map found_for_gangs; /* by the UID of its group, to a vacancy */
};

static struct text nominated_node(const struct object *pod)
{
    return json_get_word(pod->status, "nominatedNodeName");
}

static bool may_reserve(const struct survey *survey, const struct object *pod)
{
    const struct judge *judge = survey->store.judge;
    if (placement_decisions(placement_of(judge), pod).refused >= 0 ||
        !text_is(pod_scheduler(pod->json), judge->options.scheduler_name))
        return false;
    JSON_ELEMENTS (volume, json_get(pod->spec, "volumes")) {
        AUTO_FREE char *key = claim_key_of(pod, volume.value);
        const struct object *claim =
            key ? store_find(fakeapi_store(judge->api), CLAIMS, key) : NULL;
        if (claim && !text_is(json_get_word(claim->status, "phase"), "Bound"))
            return true;
    }
    return (unknowns_group(pod, NULL) && !gang_is_of_one(judge, pod)) ||
           !json_is_empty(json_get(pod->spec, "resourceClaims"));
}

struct survey *survey_new(const struct judge *judge)
{
    struct census *census = census_of(judge);
    struct survey *survey = NEW(struct survey);
    survey->store = views_of_store(judge);
    survey->shown = views_shown(judge);
    struct map nominees = {0}; /* counters, by node */
    MAP_EACH (entry, census_on(census, NO_TEXT)) {
        const struct object *pod = census_pod(entry);
        *map_counter(&nominees, nominated_node(pod)) += 1;
        if (may_reserve(survey, pod)) {
            load_add(&survey->reserved, pod->json);
            map_put(&survey->reserving, entry->key, survey);
        }
    }
    STORE_EACH (each, store_collection(fakeapi_store(judge->api), "nodes")) {
        const int64_t *count = map_get(&nominees, each.key);
        if (each.object)
            VECTOR_PUSH(&survey->candidates,
                        (struct candidate){each.object, census_load(census, each.key),
                                           load_limits_of(each.object->json), count ? *count : 0});
    }
    map_clear(&nominees, free);
    return survey;
}

/* A pod, with what has been worked out about it. */
struct seeker {
    const struct object *pod;
    amounts requests;
    struct fit_query in_store, as_shown;
};

static struct seeker seeker_of(const struct survey *survey, const struct object *pod)
{
    return (struct seeker){pod, pod_requests_at_most(pod->json), fit_query_of(&survey->store, pod),
                           fit_query_of(&survey->shown, pod)};
}

static void seeker_free(struct seeker *seeker)
{
    amounts_free(&seeker->requests);
    fit_query_free(&seeker->in_store);
    fit_query_free(&seeker->as_shown);
}

static bool has_room_beside_reserved(const struct survey *survey, const struct seeker *seeker,
                                     const struct candidate *candidate)
{
    if (!survey->reserving.count || map_get(&survey->reserving, text_of(seeker->pod->key)))
        return true;
    AUTO_AMOUNTS both = {0};
    VECTOR_EACH (amount, &seeker->requests)
        amounts_add(&both, amount->name,
                    amount->value + amounts_get(&survey->reserved.used, amount->name));
    return load_has_room(&candidate->load->used, &both, &candidate->limits);
}

static bool has_room_as_shown(const struct seeker *seeker, const struct candidate *candidate,
                              const struct object *shown)
{
    AUTO_AMOUNTS limits = load_limits_of(shown->json);
    return load_has_room(&candidate->load->used, &seeker->requests, &limits);
}

/* Of a candidate that has room. */
static struct vacancy weigh(const struct survey *survey, struct seeker *seeker,
                            const struct candidate *candidate)
{
    const struct object *node = candidate->node;
    enum fit answer = fit(&seeker->in_store, ALL_RULES, text_of(node->name), NULL);
    if (answer == FIT_NO)
        return (struct vacancy){.kind = VACANCY_NONE};
    if (answer == FIT_UNKNOWN)
        return (struct vacancy){VACANCY_DOUBTFUL, node, seeker->in_store.doubt};
    /* A scheduler may keep a node for the pods that it has nominated there. */
    size_t own = text_is(nominated_node(seeker->pod), node->name);
    if (candidate->load->is_in_doubt || candidate->nominees > own)
        return (struct vacancy){VACANCY_DOUBTFUL, node, REFUSABLE_NODES};
    if (!has_room_beside_reserved(survey, seeker, candidate))
        return (struct vacancy){VACANCY_DOUBTFUL, node,
                                "the room may be kept for a pod that waits for a volume or a gang"};
    const struct seen_object *known = view_of(&survey->store.judge->view, "nodes", node->key);
    if (known && known->is_hidden)
        return (struct vacancy){VACANCY_HIDDEN, node,
                                "the pod fits only on nodes that the subject does not watch"};
    bool is_shown = known && known->latest && has_room_as_shown(seeker, candidate, known->latest) &&
                    fit(&seeker->as_shown, ALL_RULES, text_of(node->name), NULL) == FIT_YES;
    return (struct vacancy){is_shown ? VACANCY_SHOWN : VACANCY_WITHHELD, node, NULL};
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

/* Those that the pod's pin allows, and that have room for it. Adds to `needs` what that depends on.
 */
static const candidate_list *find_room(struct survey *survey, const struct seeker *seeker,
                                       struct buffer *needs)
{
    struct pin pin = node_pin_of(seeker->in_store.applicant.spec);
    buffer_printf(needs, "%.*s=%.*s\n", TEXT_ARG(pin.key), TEXT_ARG(pin.value));
    VECTOR_EACH (amount, &seeker->requests) {
        buffer_printf(needs, "%.*s ", TEXT_ARG(amount->name));
        buffer_append(needs, (struct text){(const char *)&amount->value, sizeof amount->value});
    }
    struct map_entry *slot = map_slot(&survey->roomy, buffer_text(needs));
    if (slot->value)
        return slot->value;
    candidate_list *roomy = NEW(candidate_list);
    slot->value = roomy;
    const candidate_list *pinned = candidates_for(survey, pin);
    for (size_t i = 0; pinned && i < pinned->count; i++)
        if (load_has_room(&pinned->items[i]->load->used, &seeker->requests,
                          &pinned->items[i]->limits))
            VECTOR_PUSH(roomy, pinned->items[i]);
    return roomy;
}

static struct vacancy search(const struct survey *survey, struct seeker *seeker,
                             const candidate_list *roomy)
{
    /* Each such pod has claims of its own, and one doubt about those holds for every node. */
    bool has_claims = fit_is_at_stake(&seeker->in_store, RULE_BIT(RULE_VOLUME_AFFINITY));
    struct vacancy best = {.kind = VACANCY_NONE};
    VECTOR_EACH (candidate, roomy) {
        struct vacancy found = weigh(survey, seeker, *candidate);
        if (found.kind > best.kind)
            best = found;
        if (best.kind == VACANCY_SHOWN || (has_claims && found.kind == VACANCY_DOUBTFUL &&
                                           fit(&seeker->in_store, RULES_OF_VOLUMES,
                                               text_of(found.node->name), NULL) == FIT_UNKNOWN))
            break;
    }
    return best;
}

/* Replicas need the same, so the nodes are gone through once for all of them. */
struct vacancy survey_find(struct survey *survey, const struct object *pod)
{
    struct seeker seeker = seeker_of(survey, pod);
    AUTO_BUFFER needs = {0};
    const candidate_list *roomy = find_room(survey, &seeker, &needs);
    struct vacancy vacancy = {.kind = VACANCY_NONE};
    if (roomy->count) {
        buffer_printf(&needs, "%d%.*s\n", map_get(&survey->reserving, text_of(pod->key)) != NULL,
                      TEXT_ARG(nominated_node(pod)));
        fit_write_needs(&needs, &seeker.in_store);
        struct map_entry *slot = map_slot(&survey->found, buffer_text(&needs));
        if (!slot->value) {
            slot->value = NEW(struct vacancy);
            *(struct vacancy *)slot->value = search(survey, &seeker, roomy);
        }
        vacancy = *(struct vacancy *)slot->value;
    }
    seeker_free(&seeker);
    return vacancy;
}

/* Gangs */

/* The members that differ in what they need. */
typedef VECTOR(struct seeker) seeker_list;

static void add_seeker(struct survey *survey, seeker_list *seekers, struct map *seen,
                       const struct object *pod)
{
    struct seeker seeker = seeker_of(survey, pod);
    AUTO_BUFFER needs = {0};
    find_room(survey, &seeker, &needs);
    fit_write_needs(&needs, &seeker.in_store);
    if (map_put(seen, buffer_text(&needs), survey))
        seeker_free(&seeker);
    else
        VECTOR_PUSH(seekers, seeker);
}

/* How many pods of that size, up to `most`, have room beside `kept`. */
static size_t count_places(const struct candidate *candidate, const amounts *size,
                           const amounts *kept, size_t most)
{
    quantity places = (quantity)most;
    VECTOR_EACH (amount, size) {
        quantity room = amounts_get(&candidate->limits, amount->name) -
                        amounts_get(&candidate->load->used, amount->name) -
                        amounts_get(kept, amount->name);
        if (amount->value > 0)
            places = MIN(places, MAX(room, 0) / amount->value);
    }
    return (size_t)places;
}

/* What may be set aside for pods other than these. The caller frees the list. */
static amounts kept_for_others(const struct survey *survey, const pod_list *pods)
{
    amounts kept = {0};
    VECTOR_EACH (amount, &survey->reserved.used)
        amounts_add(&kept, amount->name, amount->value);
    VECTOR_EACH (pod, pods) {
        if (!map_get(&survey->reserving, text_of((*pod)->key)))
            continue;
        AUTO_AMOUNTS own = pod_requests_at_most((*pod)->json);
        VECTOR_EACH (amount, &own)
            amounts_add(&kept, amount->name, -amount->value);
    }
    return kept;
}

/* A place is room for the largest member, on a node that suits them all. Wherever a scheduler puts
 * a member, that takes at most one place. So with enough places the gang fits in any order. */
static struct vacancy count_for_all(struct survey *survey, seeker_list *seekers,
                                    const amounts *kept, size_t needed)
{
    assert(seekers->count && seekers->items);
    AUTO_AMOUNTS largest = {0};
    VECTOR_EACH (seeker, seekers)
        VECTOR_EACH (amount, &seeker->requests)
            amounts_add(&largest, amount->name,
                        MAX(amount->value - amounts_get(&largest, amount->name), 0));
    AUTO_BUFFER needs = {0};
    size_t possible = 0, sure = 0, shown = 0;
    const candidate_list *roomy = find_room(survey, &seekers->items[0], &needs);
    VECTOR_EACH (each, roomy) {
        enum vacancy_kind kind = VACANCY_SHOWN;
        VECTOR_EACH (seeker, seekers) {
            struct vacancy found = weigh(survey, seeker, *each);
            kind = MIN(kind, found.kind);
        }
        size_t places = count_places(*each, &largest, kept, needed);
        possible += kind > VACANCY_NONE ? count_places(*each, &largest, &(amounts){0}, needed) : 0;
        sure += kind >= VACANCY_WITHHELD ? places : 0;
        shown += kind == VACANCY_SHOWN ? places : 0;
        if (shown >= needed)
            return (struct vacancy){VACANCY_SHOWN, (*each)->node, NULL};
    }
    if (sure >= needed)
        return (struct vacancy){.kind = VACANCY_WITHHELD};
    if (possible < needed && seekers->count == 1)
        return (struct vacancy){.kind = VACANCY_NONE};
    return (struct vacancy){VACANCY_DOUBTFUL, .doubt = "the pod's gang may not fit whole"};
}

static struct vacancy search_for_gang(struct survey *survey, const struct gang *gang)
{
    if (gang->waiting.count < gang->needed)
        return (struct vacancy){.kind = VACANCY_NONE};
    seeker_list seekers = {0};
    struct map seen = {0};
    const char *doubt = NULL;
    VECTOR_EACH (pod, &gang->waiting) {
        add_seeker(survey, &seekers, &seen, *pod);
        struct text spec = (*pod)->spec;
        if (!text_is(pod_scheduler((*pod)->json), survey->store.judge->options.scheduler_name) ||
            !json_is_empty(json_get(spec, "schedulingGates")) || unknowns_in_spec(spec))
            doubt = "another pod of the gang may have to wait";
    }
    VECTOR_EACH (seeker, &seekers)
        if (gang->needed > 1 && fit_is_at_stake(&seeker->in_store, RULES_OF_PODS))
            doubt = "the pods of the gang may be in each other's way";
    AUTO_AMOUNTS kept = kept_for_others(survey, &gang->waiting);
    struct vacancy vacancy = doubt ? (struct vacancy){VACANCY_DOUBTFUL, .doubt = doubt}
                                   : count_for_all(survey, &seekers, &kept, gang->needed);
    VECTOR_EACH (seeker, &seekers)
        seeker_free(seeker);
    free(seekers.items);
    map_clear(&seen, NULL);
    return vacancy;
}

struct vacancy survey_find_for_gang(struct survey *survey, const struct gang *gang)
{
    struct map_entry *slot = map_slot(&survey->found_for_gangs, gang->group->uid);
    if (!slot->value) {
        slot->value = NEW(struct vacancy);
        *(struct vacancy *)slot->value = search_for_gang(survey, gang);
    }
    return *(struct vacancy *)slot->value;
}

void survey_free(struct survey *survey)
{
    if (!survey)
        return;
    VECTOR_EACH (candidate, &survey->candidates)
        amounts_free(&candidate->limits);
    free(survey->candidates.items);
    load_free(&survey->reserved);
    map_clear(&survey->reserving, NULL);
    map_clear(&survey->indexes, free_index);
    map_clear(&survey->roomy, free_list);
    map_clear(&survey->found, free);
    map_clear(&survey->found_for_gangs, free);
    free(survey);
}
