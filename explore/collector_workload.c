#include "explore/collector_workload.h"

#include "common/json/write.h"
#include "explore/fault_targets.h"

#include <stdio.h>

enum { OBJECTS = 10, NONE = -1 };

static const char *const names[OBJECTS] = {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"};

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

struct model_object {
    bool exists, is_held; /* by a finalizer of somebody else's */
    const struct kind *kind;
    int birth;
    unsigned owners; /* a bit for each */
};

struct model {
    struct model_object objects[OBJECTS];
    int births;
    int focus;  /* or NONE */
    int doomed; /* the owner whose deletion is to provoke a request */
};

static void clear_focus(struct builder *builder)
{
    ((struct model *)builder->model)->focus = NONE;
}

static bool is_in_window(const struct builder *builder, const struct kind *kind)
{
    for (size_t i = 0; i < builder->open_windows; i++)
        if (text_in_list(text_of(kind->plural), builder->windows[i].streams.text))
            return true;
    return false;
}

static bool has_dependents(const struct model *model, int owner)
{
    ARRAY_EACH (object, model->objects)
        if (object->exists && object->owners & 1U << owner)
            return true;
    return false;
}

/* One that was born before `birth`, or NONE. Owners are likelier, as is what a window hides. */
static int pick_object(struct builder *builder, int birth)
{
    struct model *model = builder->model;
    int chosen = NONE;
    size_t total = 0;
    for (int index = 0; index < OBJECTS; index++) {
        const struct model_object *object = &model->objects[index];
        if (!object->exists || object->birth >= birth)
            continue;
        size_t weight = 1U + 2U * has_dependents(model, index) +
                        3U * is_in_window(builder, object->kind) + 8U * (index == model->focus);
        if (builder_prefers(builder, weight, &total))
            chosen = index;
    }
    return chosen;
}

static int pick_living(struct builder *builder)
{
    return pick_object(builder, ((struct model *)builder->model)->births);
}

static int pick_unused(const struct model *model)
{
    int chosen = NONE;
    /* The name that has been out of use the longest is the likeliest to be free. */
    for (int index = 0; index < OBJECTS; index++) {
        const struct model_object *object = &model->objects[index];
        if (!object->exists && !object->is_held &&
            (chosen == NONE || object->birth < model->objects[chosen].birth))
            chosen = index;
    }
    return chosen;
}

static const struct kind *pick_kind(struct builder *builder)
{
    const struct kind *kind = &kinds[builder_below(builder, COUNT(kinds))];
    return is_in_window(builder, kind) ? kind : &kinds[builder_below(builder, COUNT(kinds))];
}

static void write_owners(struct builder *builder, const struct model_object *dependent,
                         bool has_missing, struct buffer *json)
{
    const struct model *model = builder->model;
    json_write(json, ",'owners':[");
    for (int index = 0; index < OBJECTS; index++) {
        if (!(dependent->owners & 1U << index))
            continue;
        const struct kind *kind = model->objects[index].kind;
        AUTO_FREE char *owner = string_format("%s/%s", kind->singular, names[index]);
        /* No collector can remove a dependent that blocks an owner which it cannot have. */
        bool is_valid = dependent->kind->is_namespaced || !kind->is_namespaced;
        json_comma(json);
        if (is_valid && builder_chance(builder, 35))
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

static void create(struct builder *builder, int index, const struct kind *kind, unsigned owners,
                   bool has_missing)
{
    struct model *model = builder->model;
    struct model_object *object = &model->objects[index];
    bool is_held = owners && builder_chance(builder, 10);
    *object = (struct model_object){
        .exists = true, .is_held = is_held, .kind = kind, .birth = model->births, .owners = owners};
    model->births++;
    AUTO_BUFFER fields = {0};
    if (owners || has_missing)
        write_owners(builder, object, has_missing, &fields);
    if (object->is_held)
        json_write(&fields, ",'finalizers':['example.com/held']");
    builder_add(builder, kind->plural, names[index], "{'create':{%s:{'name':%s%.*s}}}",
                kind->singular, names[index], TEXT_ARG(buffer_text(&fields)));
    object->exists = owners || !has_missing;
}

static unsigned bit_of(int index)
{
    return index == NONE ? 0 : 1U << index;
}

static bool add_root(struct builder *builder)
{
    int index = pick_unused(builder->model);
    if (index != NONE)
        create(builder, index, pick_kind(builder), 0, false);
    return index != NONE;
}

/* A cluster-scoped one may get a namespaced owner. That is invalid, but every apiserver takes it.
 */
static bool add_dependent(struct builder *builder)
{
    struct model *model = builder->model;
    int index = pick_unused(model), owner = pick_living(builder);
    if (index == NONE || owner == NONE)
        return false;
    const struct kind *kind = pick_kind(builder);
    unsigned owners =
        bit_of(owner) | (builder_chance(builder, 20) ? bit_of(pick_living(builder)) : 0);
    create(builder, index, kind, owners,
           builder->section == SECTION_STEPS && builder_chance(builder, 35));
    if (model->focus == NONE)
        model->focus = owner;
    return true;
}

/* The owner and its dependent are on different streams, so either may be seen first. */
static bool add_family(struct builder *builder)
{
    struct model *model = builder->model;
    int owner = pick_unused(model);
    if (!add_root(builder))
        return false;
    model->focus = owner;
    add_dependent(builder);
    return true;
}

static void forget(struct model *model, int index, bool cascades)
{
    model->objects[index].exists = false;
    for (int other = 0; other < OBJECTS; other++) {
        struct model_object *object = &model->objects[other];
        bool was_owned = object->exists && object->owners & bit_of(index);
        object->owners &= ~bit_of(index);
        if (was_owned && cascades && !object->owners)
            forget(model, other, true);
    }
}

static void remove_object(struct builder *builder, int index, const char *policy)
{
    struct model *model = builder->model;
    const struct kind *kind = model->objects[index].kind;
    AUTO_BUFFER more = {0};
    if (!string_equal(policy, "Background"))
        json_write(&more, ",'propagation':%s", policy);
    builder_add(builder, kind->plural, names[index], "{'delete':{%s:%s%.*s}}", kind->singular,
                names[index], TEXT_ARG(buffer_text(&more)));
    forget(model, index, !string_equal(policy, "Orphan"));
}

static bool delete_object(struct builder *builder)
{
    int index = pick_living(builder);
    if (index != NONE)
        remove_object(builder, index, builder_one_of(builder, "Background,Foreground,Orphan").text);
    return index != NONE;
}

/* The same name with a new UID, which owns none of the old one's dependents. */
static bool replace_object(struct builder *builder)
{
    struct model *model = builder->model;
    int index = pick_living(builder);
    if (index == NONE || model->objects[index].is_held)
        return false;
    remove_object(builder, index, "Background");
    unsigned owners = builder_chance(builder, 40) ? bit_of(pick_living(builder)) : 0;
    create(builder, index, model->objects[index].kind, owners, false);
    model->focus = index;
    return true;
}

/* The one in focus may be on its way out, and this its rescue. */
static bool adopt(struct builder *builder)
{
    struct model *model = builder->model;
    int index = model->focus != NONE ? model->focus : pick_living(builder);
    int owner = index == NONE ? NONE : pick_object(builder, model->objects[index].birth);
    if (owner == NONE)
        return false;
    struct model_object *object = &model->objects[index];
    struct model_object adopted = {.kind = object->kind, .owners = object->owners | bit_of(owner)};
    AUTO_BUFFER fields = {0};
    write_owners(builder, &adopted, false, &fields);
    builder_add(builder, object->kind->plural, names[index], "{'patch':{%s:%s%.*s}}",
                object->kind->singular, names[index], TEXT_ARG(buffer_text(&fields)));
    object->owners = adopted.owners;
    return true;
}

static bool release(struct builder *builder)
{
    struct model *model = builder->model;
    ARRAY_EACH (object, model->objects) {
        if (!object->is_held)
            continue;
        const char *name = names[object - model->objects];
        builder_add(builder, object->kind->plural, name,
                    "{'patch':{%s:%s,'with':{'metadata':{'finalizers':null}}}}",
                    object->kind->singular, name);
        object->is_held = false;
        return true;
    }
    return false;
}

static const struct action actions[] = {
    {1, NULL, add_root},      {6, NULL, add_dependent},     {3, NULL, add_family},
    {6, NULL, delete_object}, {3, NULL, replace_object},    {2, "adoption", adopt},
    {1, NULL, release},       {1, NULL, builder_interrupt}, {0},
};

/* Windows */

static bool disturb_stream(struct builder *builder)
{
    const struct model *model = builder->model;
    int index = pick_living(builder);
    return builder_disturb_stream(
        builder, (index == NONE ? pick_kind(builder) : model->objects[index].kind)->plural);
}

static void provoke_collection(struct builder *builder)
{
    struct model *model = builder->model;
    remove_object(builder, model->doomed,
                  builder_one_of(builder, "Background,Background,Foreground").text);
}

/* A dependent loses its only owner, and the request that deals with that is disturbed. */
static bool disturb_collection(struct builder *builder)
{
    struct model *model = builder->model;
    int index = pick_living(builder);
    const struct model_object *object = index == NONE ? NULL : &model->objects[index];
    if (!object || __builtin_popcount(object->owners) != 1 || builder->open_windows)
        return false;
    model->doomed = __builtin_ctz(object->owners);
    model->focus = index;
    AUTO_FREE char *match =
        string_format("verb=%s resource=%s name=%s", builder_chance(builder, 75) ? "delete" : "get",
                      object->kind->plural, names[index]);
    struct window *window = builder_disturb_request(
        builder, "pause,pause,pause,status,reset,latency", match, provoke_collection);
    if (window)
        snprintf(window->streams.text, sizeof window->streams.text, "adoption");
    return window;
}

/* The lookup of an owner, or the removal of a reference or a finalizer. */
static bool disturb_request(struct builder *builder)
{
    struct model *model = builder->model;
    int index = pick_living(builder);
    if (index == NONE)
        return false;
    model->focus = index;
    AUTO_FREE char *match =
        string_format("verb=%s resource=%s name=%s", builder_one_of(builder, "get,patch").text,
                      model->objects[index].kind->plural, names[index]);
    struct window *window =
        builder_disturb_request(builder, "pause,status,reset,latency", match, NULL);
    if (window)
        window->before_end = builder_one_of(builder, "200ms");
    return window;
}

static const struct action windows[] = {
    {5, NULL, disturb_stream}, {6, NULL, disturb_collection}, {2, NULL, disturb_request}, {0}};

/* Faults that a correct collector works around, and that therefore outlast the others. */
static void add_standing_faults(struct builder *builder)
{
    builder->section = SECTION_FAULTS;
    if (builder_allows(builder, "scope-error") && builder_chance(builder, 20))
        builder_fault(builder, "scope-error code=400");
    /* This is rare, as a collector may take 30 s to give up on the kind. */
    if (!builder_allows(builder, "status") || !builder_chance(builder, 4))
        return;
    builder_fault(builder, "status code=500 verb=list resource=gadgets");
    builder->section = SECTION_GIVEN;
    builder_add(builder, NULL, NULL,
                "{'create':{'crd':{'name':'gadgets.example.com','kind':'Gadget'}}}");
    builder->section = SECTION_SETTINGS;
    builder_add(builder, NULL, NULL, "{'ready':'watching'}");
}

static void set_up(struct builder *builder)
{
    builder->section = SECTION_GIVEN;
    builder_add(builder, NULL, NULL,
                "{'create':{'crd':{'name':'widgets.example.com','kind':'Widget'}}}");
    add_root(builder);
    add_root(builder);
    for (size_t count = 1 + builder_below(builder, 3); count; count--) {
        clear_focus(builder);
        add_dependent(builder);
    }
    add_standing_faults(builder);
}

static tree *relevant_fields(struct text object)
{
    static const char *const paths[] = {"metadata.ownerReferences", "metadata.finalizers",
                                        "metadata.deletionTimestamp",
                                        "metadata.deletionGracePeriodSeconds"};
    AUTO_TREE *whole = tree_parse(object);
    tree *fields = tree_format("{'metadata':{}}");
    ARRAY_EACH (path, paths)
        tree_adopt(fields, *path, whole);
    return fields;
}

const struct workload collector_workload = {
    .model_size = sizeof(struct model),
    .set_up = set_up,
    .clear_focus = clear_focus,
    .windows = windows,
    .actions = actions,
    .fault_targets = collector_fault_targets,
    .relevant_fields = relevant_fields,
};
