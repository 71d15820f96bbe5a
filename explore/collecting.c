/* Workloads for a garbage collector: chains of owners across kinds and scopes.
 *
 * An object is owned only by older ones, so there are no cycles. The model takes it that the
 * subject collects at once. Where it has not, a step may be impossible, and is passed over. */
#include "explore/draft.h"

#include <stdio.h>

enum { THINGS = 10, NONE = -1 };

static const char *const names[THINGS] = {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"};

/* Each is on a stream of its own. */
static const struct kind {
    const char *singular, *plural;
    bool is_namespaced;
} kinds[] = {
    {"configmap", "configmaps", true},
    {"secret", "secrets", true},
    {"widget", "widgets", true},
    {"clusterrole", "clusterroles", false},
};

struct thing {
    bool exists, is_held; /* by a finalizer of somebody else's */
    const struct kind *kind;
    int birth;
    unsigned owners; /* a bit for each */
};

struct model {
    struct thing things[THINGS];
    int births;
    int focus, doomed; /* the second is the owner whose deletion is to provoke a request */
};

static void blur(struct draft *draft)
{
    ((struct model *)draft->model)->focus = NONE;
}

static bool is_in_window(const struct draft *draft, const struct kind *kind)
{
    for (size_t i = 0; i < draft->open_windows; i++)
        if (text_in_list(text_of(kind->plural), draft->windows[i].streams.text))
            return true;
    return false;
}

static bool has_dependents(const struct model *model, int owner)
{
    ARRAY_EACH (thing, model->things)
        if (thing->exists && thing->owners & 1U << owner)
            return true;
    return false;
}

/* One that was born before `birth`, or NONE. Owners are likelier, as is what a window hides. */
static int pick_thing(struct draft *draft, int birth)
{
    struct model *model = draft->model;
    int chosen = NONE;
    size_t total = 0;
    for (int index = 0; index < THINGS; index++) {
        const struct thing *thing = &model->things[index];
        if (!thing->exists || thing->birth >= birth)
            continue;
        size_t weight = 1U + 2U * has_dependents(model, index) +
                        3U * is_in_window(draft, thing->kind) + 8U * (index == model->focus);
        chosen = draft_below(draft, total += weight) < weight ? index : chosen;
    }
    return chosen;
}

static int pick_living(struct draft *draft)
{
    return pick_thing(draft, ((struct model *)draft->model)->births);
}

static int pick_unused(const struct model *model)
{
    int chosen = NONE;
    /* The name that has been out of use the longest is the likeliest to be free. */
    for (int index = 0; index < THINGS; index++) {
        const struct thing *thing = &model->things[index];
        if (!thing->exists && !thing->is_held &&
            (chosen == NONE || thing->birth < model->things[chosen].birth))
            chosen = index;
    }
    return chosen;
}

static const struct kind *pick_kind(struct draft *draft)
{
    const struct kind *kind = &kinds[draft_below(draft, COUNT(kinds))];
    return is_in_window(draft, kind) ? kind : &kinds[draft_below(draft, COUNT(kinds))];
}

static void write_owners(struct draft *draft, const struct thing *dependent, bool has_missing,
                         struct buffer *json)
{
    const struct model *model = draft->model;
    json_write(json, ",'owners':[");
    for (int index = 0; index < THINGS; index++) {
        if (!(dependent->owners & 1U << index))
            continue;
        const struct kind *kind = model->things[index].kind;
        AUTO_FREE char *owner = string_format("%s/%s", kind->singular, names[index]);
        /* No collector can remove a dependent that blocks an owner which it cannot have. */
        bool is_valid = dependent->kind->is_namespaced || !kind->is_namespaced;
        json_comma(json);
        if (is_valid && draft_chance(draft, 35))
            json_write(json, "{'object':%s,'block':true}", owner);
        else
            json_write(json, "%s", owner);
    }
    if (has_missing) {
        json_comma(json);
        json_write(json, "{'object':'clusterrole/gone','missing':true}");
    }
    buffer_put(json, ']');
}

static void create(struct draft *draft, int index, const struct kind *kind, unsigned owners,
                   bool has_missing)
{
    struct model *model = draft->model;
    struct thing *thing = &model->things[index];
    *thing = (struct thing){true, owners && draft_chance(draft, 10), kind, model->births++, owners};
    AUTO_BUFFER fields = {0};
    if (owners || has_missing)
        write_owners(draft, thing, has_missing, &fields);
    if (thing->is_held)
        json_write(&fields, ",'finalizers':['example.com/held']");
    draft_add(draft, kind->plural, names[index], "{'create':{%s:{'name':%s%.*s}}}", kind->singular,
              names[index], TEXT_ARG(buffer_text(&fields)));
    thing->exists = owners || !has_missing;
}

static unsigned bit_of(int index)
{
    return index == NONE ? 0 : 1U << index;
}

static bool add_root(struct draft *draft)
{
    int index = pick_unused(draft->model);
    if (index != NONE)
        create(draft, index, pick_kind(draft), 0, false);
    return index != NONE;
}

/* A cluster-scoped one may get a namespaced owner. That is invalid, but every apiserver takes it.
 */
static bool add_dependent(struct draft *draft)
{
    struct model *model = draft->model;
    int index = pick_unused(model), owner = pick_living(draft);
    if (index == NONE || owner == NONE)
        return false;
    const struct kind *kind = pick_kind(draft);
    unsigned owners = bit_of(owner) | (draft_chance(draft, 20) ? bit_of(pick_living(draft)) : 0);
    create(draft, index, kind, owners, draft->section == SECTION_STEPS && draft_chance(draft, 35));
    model->focus = model->focus == NONE ? owner : model->focus;
    return true;
}

/* The owner and its dependent are on different streams, so either may be seen first. */
static bool add_family(struct draft *draft)
{
    struct model *model = draft->model;
    int owner = pick_unused(model);
    if (!add_root(draft))
        return false;
    model->focus = owner;
    add_dependent(draft);
    return true;
}

static void forget(struct model *model, int index, bool cascades)
{
    model->things[index].exists = false;
    for (int other = 0; other < THINGS; other++) {
        struct thing *thing = &model->things[other];
        bool was_owned = thing->exists && thing->owners & bit_of(index);
        thing->owners &= ~bit_of(index);
        if (was_owned && cascades && !thing->owners)
            forget(model, other, true);
    }
}

static void remove_thing(struct draft *draft, int index, const char *policy)
{
    struct model *model = draft->model;
    const struct kind *kind = model->things[index].kind;
    AUTO_BUFFER more = {0};
    if (!string_equal(policy, "Background"))
        json_write(&more, ",'propagation':%s", policy);
    draft_add(draft, kind->plural, names[index], "{'delete':{%s:%s%.*s}}", kind->singular,
              names[index], TEXT_ARG(buffer_text(&more)));
    forget(model, index, !string_equal(policy, "Orphan"));
}

static bool delete_thing(struct draft *draft)
{
    int index = pick_living(draft);
    if (index != NONE)
        remove_thing(draft, index, draft_one_of(draft, "Background,Foreground,Orphan").text);
    return index != NONE;
}

/* The same name with a new UID, which owns none of the old one's dependents. */
static bool replace_thing(struct draft *draft)
{
    struct model *model = draft->model;
    int index = pick_living(draft);
    if (index == NONE || model->things[index].is_held)
        return false;
    remove_thing(draft, index, "Background");
    unsigned owners = draft_chance(draft, 40) ? bit_of(pick_living(draft)) : 0;
    create(draft, index, model->things[index].kind, owners, false);
    model->focus = index;
    return true;
}

/* The one in focus may be on its way out, and this its rescue. */
static bool adopt(struct draft *draft)
{
    struct model *model = draft->model;
    int index = model->focus != NONE ? model->focus : pick_living(draft);
    int owner = index == NONE ? NONE : pick_thing(draft, model->things[index].birth);
    if (owner == NONE)
        return false;
    struct thing *thing = &model->things[index];
    struct thing adopted = {.kind = thing->kind, .owners = thing->owners | bit_of(owner)};
    AUTO_BUFFER fields = {0};
    write_owners(draft, &adopted, false, &fields);
    draft_add(draft, thing->kind->plural, names[index], "{'patch':{%s:%s%.*s}}",
              thing->kind->singular, names[index], TEXT_ARG(buffer_text(&fields)));
    thing->owners = adopted.owners;
    return true;
}

static bool release(struct draft *draft)
{
    struct model *model = draft->model;
    ARRAY_EACH (thing, model->things) {
        if (!thing->is_held)
            continue;
        const char *name = names[thing - model->things];
        draft_add(draft, thing->kind->plural, name,
                  "{'patch':{%s:%s,'with':{'metadata':{'finalizers':null}}}}",
                  thing->kind->singular, name);
        thing->is_held = false;
        return true;
    }
    return false;
}

static const struct move moves[] = {
    {1, NULL, add_root},     {6, NULL, add_dependent},   {3, NULL, add_family},
    {6, NULL, delete_thing}, {3, NULL, replace_thing},   {2, "adoption", adopt},
    {1, NULL, release},      {1, NULL, draft_interrupt}, {0},
};

/* Windows */

static bool disturb_stream(struct draft *draft)
{
    const struct model *model = draft->model;
    int index = pick_living(draft);
    return draft_disturb_stream(
        draft, (index == NONE ? pick_kind(draft) : model->things[index].kind)->plural);
}

static void provoke_collection(struct draft *draft)
{
    struct model *model = draft->model;
    remove_thing(draft, model->doomed,
                 draft_one_of(draft, "Background,Background,Foreground").text);
}

/* A dependent loses its only owner, and the request that deals with that is disturbed. */
static bool disturb_collection(struct draft *draft)
{
    struct model *model = draft->model;
    int index = pick_living(draft);
    const struct thing *thing = index == NONE ? NULL : &model->things[index];
    if (!thing || __builtin_popcount(thing->owners) != 1 || draft->open_windows)
        return false;
    model->doomed = __builtin_ctz(thing->owners);
    model->focus = index;
    AUTO_FREE char *match =
        string_format("verb=%s resource=%s name=%s", draft_chance(draft, 75) ? "delete" : "get",
                      thing->kind->plural, names[index]);
    struct window *window = draft_disturb_request(draft, "pause,pause,pause,status,reset,latency",
                                                  match, provoke_collection);
    if (window)
        snprintf(window->streams.text, sizeof window->streams.text, "adoption");
    return window;
}

/* The lookup of an owner, or the removal of a reference or a finalizer. */
static bool disturb_request(struct draft *draft)
{
    struct model *model = draft->model;
    int index = pick_living(draft);
    if (index == NONE)
        return false;
    model->focus = index;
    AUTO_FREE char *match =
        string_format("verb=%s resource=%s name=%s", draft_one_of(draft, "get,patch").text,
                      model->things[index].kind->plural, names[index]);
    struct window *window = draft_disturb_request(draft, "pause,status,reset,latency", match, NULL);
    if (window)
        window->before_end = draft_one_of(draft, "200ms");
    return window;
}

static const struct move windows[] = {
    {5, NULL, disturb_stream}, {6, NULL, disturb_collection}, {2, NULL, disturb_request}, {0}};

/* Faults that a correct collector works around, and that therefore outlast the others. */
static void add_standing_faults(struct draft *draft)
{
    draft->section = SECTION_FAULTS;
    if (draft_allows(draft, "scope-error") && draft_chance(draft, 20))
        draft_fault(draft, "scope-error code=400");
    /* This is rare, as a collector may take 30 s to give up on the kind. */
    if (!draft_allows(draft, "status") || !draft_chance(draft, 4))
        return;
    draft_fault(draft, "status code=500 verb=list resource=gadgets");
    draft->section = SECTION_GIVEN;
    draft_add(draft, NULL, NULL,
              "{'create':{'crd':{'name':'gadgets.example.com','kind':'Gadget'}}}");
    draft->section = SECTION_SETTINGS;
    draft_add(draft, NULL, NULL, "{'ready':'watching'}");
}

static void set_up(struct draft *draft)
{
    draft->section = SECTION_GIVEN;
    draft_add(draft, NULL, NULL,
              "{'create':{'crd':{'name':'widgets.example.com','kind':'Widget'}}}");
    add_root(draft);
    add_root(draft);
    for (size_t count = 1 + draft_below(draft, 3); count; count--) {
        blur(draft);
        add_dependent(draft);
    }
    add_standing_faults(draft);
}

const struct workload collecting_workload = {sizeof(struct model), set_up, blur, windows, moves};
