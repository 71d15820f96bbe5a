#include "checks/scheduler/room.h"

#include "checks/scheduler/bind.h"
#include "checks/scheduler/residents.h"

enum { PODS_TOLD = 6 };

/* The most that the subject can have believed the node to have. */
static quantity known_room(const struct bind *bind, struct text resource)
{
    quantity most = 0;
    VERSIONS_EACH (node, &bind->views, "nodes", bind->node)
        if (node.object)
            most =
                MAX(most,
                    quantity_from_json(json_member(node_allocatable(node.object->json), resource)));
    return resource_round_up(resource, most);
}

/* The least that the subject can have taken the new pod to ask for. */
static quantity own_share(const struct bind *bind, struct text resource)
{
    const struct seen_object *known = view_of(&bind->judge->view, "pods", bind->pod->key);
    struct resident own = {bind->pod, .is_known = true,
                           .first = seen_object_at(known, bind->views.known_by),
                           .end = seen_object_last(known) + 1};
    return resident_least_share(&bind->views, &own, resource);
}

static void report(const struct bind *bind, const struct residents *residents, struct text resource,
                   quantity load, quantity room)
{
    story lines = {0};
    int told = 0;
    VECTOR_EACH (resident, &residents->list) {
        quantity share = resident_least_share(&bind->views, resident, resource);
        AUTO_FREE char *detail = string_format(" (%s)", placement_format(resource, share).text);
        if (share && told++ < PODS_TOLD)
            bind_tell_resident(bind->judge, resident->pod, detail, &lines);
    }
    bind_tell(bind, &lines);
    judge_fail(bind->judge, no_overcommit_check.name, &lines,
               "%s was bound to node %.*s, which now holds %s of %s %.*s", bind->pod->key,
               TEXT_ARG(bind->node), placement_format(resource, load).text,
               placement_format(resource, room).text, TEXT_ARG(resource));
}

/* The least that the pods on the node take, by these views. The caller frees the residents. */
static quantity sum_shares(const struct bind *bind, struct residents *residents,
                           struct text resource)
{
    residents_add_group(residents, census_on(census_of(bind->judge), bind->node));
    quantity load = 0;
    VECTOR_EACH (resident, &residents->list)
        load += resident_least_share(residents->views, resident, resource);
    return load;
}

/* Returns false if the node is overfull, and the subject need not have known. */
static bool weigh(const struct bind *bind, struct text resource, quantity room)
{
    quantity limit = resource_round_up(resource, room);
    if (amounts_get(&census_load(census_of(bind->judge), bind->node)->used, resource) <= limit)
        return true;
    struct views store = views_of_store(bind->judge);
    AUTO_RESIDENTS all = {.views = &store};
    quantity load = sum_shares(bind, &all, resource);
    if (load <= limit)
        return true;
    AUTO_RESIDENTS others = {&bind->views, .beside = bind->pod};
    quantity own = own_share(bind, resource);
    if (!own || own + sum_shares(bind, &others, resource) <= known_room(bind, resource))
        return false;
    report(bind, &others, resource, load, room);
    return true;
}

/* Returns why the bind cannot be judged, or NULL. */
static const char *judge_room(struct check_state *state, struct bind *bind)
{
    const struct object *node = placement_node_of(placement_of(bind->judge), bind->pod);
    if (!node)
        return "the node is not there";
    if (!bind_find_views(bind))
        return NOT_SHOWN;
    bool is_excused = false;
    AUTO_AMOUNTS requests =
        pod_requests_in(bind->pod->json, fakeapi_catalog(bind->judge->api)->minor);
    VECTOR_EACH (amount, &requests) {
        if (amount->value <= 0)
            continue;
        if (placement_is_unlisted(node, amount->name)) {
            AUTO_FREE char *reason = string_format(
                "the node lists no %.*s, which an extender may manage", TEXT_ARG(amount->name));
            counts_pass_over(&state->counts, reason);
            continue;
        }
        struct text room = json_member(node_allocatable(node->json), amount->name);
        is_excused |= !weigh(bind, amount->name, quantity_from_json(room));
    }
    if (is_excused)
        return "the node is overfull, but the subject need not have known";
    state->counts.judged += !placement_rests_on_unlisted(bind->pod, node);
    return NULL;
}

static void on_change(void *context, const struct change *change, const struct request *request)
{
    struct check_state *state = context;
    struct bind bind;
    const char *reason =
        bind_of_change(state->judge, change, request, &bind) ? judge_room(state, &bind) : NULL;
    if (reason)
        counts_pass_over(&state->counts, reason);
}

const struct check no_overcommit_check = {
    .name = "no-overcommit",
    .symptom = "overcommit",
    .state_size = sizeof(struct check_state),
    .observer.on_change = on_change,
};
