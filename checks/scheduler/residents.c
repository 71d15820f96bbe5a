#include "checks/scheduler/residents.h"

static bool is_left_out(const struct residents *residents, const struct object *pod)
{
    return residents->beside && text_equal(pod->uid, residents->beside->uid);
}

/* Whether the subject had been shown the pod on its node in good time, and ever since. */
static bool was_shown_there(const struct views *views, const struct seen_object *known,
                            const struct object *pod)
{
    const struct seen_version *oldest = seen_object_at(known, views->known_by);
    if (oldest->time > (oldest->is_initial ? views->latest : views->known_by))
        return false;
    for (const struct seen_version *seen = oldest; seen <= seen_object_last(known); seen++)
        if (!seen->fingerprint || !text_equal(seen->object->uid, pod->uid) ||
            !text_equal(seen->object->node, pod->node))
            return false;
    return true;
}

static void find_out_if_known(const struct views *views, struct resident *resident)
{
    const struct object *pod = resident->pod;
    const struct seen_object *known = view_of(&views->judge->view, "pods", pod->key);
    if (!known || !known->latest || !text_equal(known->latest->uid, pod->uid))
        return;
    nanoseconds bound = placement_decisions(placement_of(views->judge), pod).bound;
    if (was_shown_there(views, known, pod)) {
        resident->first = seen_object_at(known, views->known_by);
        resident->is_earlier = true;
    } else if (views->kind == VIEWS_DECISION && bound >= 0) {
        /* Its cache may still have the pod as it was when it chose the node. */
        resident->first = seen_object_first(known);
        resident->is_earlier = bound < views->earliest;
    } else {
        return;
    }
    resident->is_known = true;
    resident->end = seen_object_last(known) + 1;
}

static void add_counted(struct residents *residents, const struct object *pod)
{
    const struct views *views = residents->views;
    struct resident resident = {pod, json_word(pod->node),
                                .is_terminating = object_is_terminating(pod)};
    if ((residents->within && !map_get(residents->within, resident.node)) ||
        (!resident.node.size && views->kind != VIEWS_DECISION) ||
        is_left_out(residents, resident.pod))
        return;
    if (views->kind == VIEWS_STORE)
        resident.is_known = resident.is_earlier = true;
    else if (resident.node.size)
        find_out_if_known(views, &resident);
    VECTOR_PUSH(&residents->list, resident);
}

/* It goes through the group or through the nodes' pods, whichever are likely to be fewer. */
void residents_add_group(struct residents *residents, const struct map *group)
{
    enum { PODS_PER_NODE = 30 };
    if (!residents->within || residents->within->count * PODS_PER_NODE >= group->count) {
        MAP_EACH (entry, group)
            add_counted(residents, census_pod(entry));
        return;
    }
    MAP_EACH (node, residents->within)
        MAP_EACH (entry, census_on(census_of(residents->views->judge), node->key))
            if (map_get(group, entry->key))
                add_counted(residents, census_pod(entry));
}

static void add_outdated(struct residents *residents, const struct object *pod)
{
    const struct judge *judge = residents->views->judge;
    struct resident resident = {pod, .node = json_word(pod->node)};
    if (is_left_out(residents, pod) ||
        (!resident.node.size && residents->views->kind != VIEWS_DECISION))
        return;
    const struct object *stored = store_get(pod->collection, pod->key);
    if (stored && text_equal(stored->uid, pod->uid)) {
        struct text node = json_word(stored->node);
        resident.node = placement_assumed_node(placement_of(judge), pod, stored);
        resident.is_repeat = text_equal(resident.node, node) &&
                             text_equal(pod->labels, stored->labels) &&
                             map_get(census_on(census_of(judge), node), text_of(pod->key));
    }
    VECTOR_PUSH(&residents->list, resident);
}

void residents_add_outdated(struct residents *residents)
{
    const struct views *views = residents->views;
    const struct placement *placement = placement_of(views->judge);
    if (views->kind == VIEWS_STORE)
        return;
    seen_list stale = {0};
    view_list_stale(&views->judge->view, "pods", &stale);
    VECTOR_EACH (known, &stale)
        if (seen_object_last(*known)->fingerprint)
            add_outdated(residents, (*known)->latest);
    free(stale.items);
    if (views->kind != VIEWS_DECISION)
        return;
    for (size_t i = placement->former.count;
         i-- && placement->former.items[i].until > views->known_by;)
        add_outdated(residents, placement->former.items[i].object);
    MAP_EACH (entry, &placement->binding)
        add_outdated(residents, entry->value);
}

void residents_add_on(struct residents *residents, struct text node)
{
    const struct census *census = census_of(residents->views->judge);
    size_t kept = residents->list.count;
    residents_add_outdated(residents);
    for (size_t i = kept; i < residents->list.count; i++) {
        struct resident *resident = &residents->list.items[i];
        if (!resident->node.size || text_equal(resident->node, node))
            residents->list.items[kept++] = *resident;
    }
    residents->list.count = kept;
    residents_add_group(residents, census_on(census, node));
    if (residents->views->kind == VIEWS_DECISION)
        residents_add_group(residents, census_on(census, NO_TEXT));
}

void residents_add_for(struct residents *residents, const struct term *term)
{
    group_list groups = census_candidates(census_of(residents->views->judge), term);
    VECTOR_EACH (group, &groups)
        residents_add_group(residents, *group);
    free(groups.items);
    residents_add_outdated(residents);
}

enum fit resident_matches(const struct views *views, const struct resident *resident,
                          const struct term *term)
{
    enum fit fit = views_select(views, term, resident->pod);
    for (const struct seen_version *seen = resident->first; seen != resident->end; seen++)
        if (!text_equal(seen->object->labels, resident->pod->labels))
            fit = fit_agree(fit, views_select(views, term, seen->object));
    return fit;
}

/* The server keeps fields that its release lacks, and no scheduler of that release counts those. */
static quantity requested(const struct views *views, const struct object *pod, struct text resource)
{
    AUTO_AMOUNTS requests = pod_requests_in(pod->json, fakeapi_catalog(views->judge->api)->minor);
    return amounts_get(&requests, resource);
}

quantity resident_least_share(const struct views *views, const struct resident *resident,
                              struct text resource)
{
    if (!resident->is_known)
        return 0;
    quantity least = requested(views, resident->pod, resource);
    for (const struct seen_version *seen = resident->first; seen != resident->end; seen++)
        if (seen->fingerprint && text_equal(seen->object->uid, resident->pod->uid))
            least = MIN(least, requested(views, seen->object, resource));
    return least;
}
