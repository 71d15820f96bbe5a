#include "explore/scheduler_workload.h"

#include "common/json/write.h"
#include "explore/constraints.h"
#include "explore/fault_targets.h"

#include <stdio.h>

enum { NODES = 4, PODS = 8, NONE = -1, RULES_PERCENT = 40 };

static const char *const node_names[NODES] = {"a", "b", "c", "d"};
static const char *const pod_names[PODS] = {"p", "q", "r", "s", "t", "u", "v", "w"};

struct model {
    struct {
        bool exists, has_existed;
        int cpu;
    } nodes[NODES];
    struct {
        bool exists;
        int cpu, node; /* NONE unless the plan itself has placed it */
    } pods[PODS];
    int pod, node;  /* in focus, or NONE */
    bool has_rules; /* the plan is mainly about those of placement */
};

static void clear_focus(struct builder *builder)
{
    struct model *model = builder->model;
    model->pod = NONE;
    model->node = NONE;
}

static int room_on(const struct model *model, int node)
{
    int room = model->nodes[node].cpu;
    ARRAY_EACH (pod, model->pods)
        room -= pod->exists && pod->node == node ? pod->cpu : 0;
    return room;
}

/* Gives NONE if there is no such pod. */
static int pick_pod(struct builder *builder, bool exists)
{
    struct model *model = builder->model;
    int chosen = model->pod;
    if (chosen != NONE && model->pods[chosen].exists == exists && builder_chance(builder, 75))
        return chosen;
    size_t total = 0;
    chosen = NONE;
    for (int pod = 0; pod < PODS; pod++) {
        if (model->pods[pod].exists != exists)
            continue;
        if (!exists)
            return pod;
        size_t weight = model->node != NONE && model->pods[pod].node == model->node ? 6 : 1;
        if (builder_prefers(builder, weight, &total))
            chosen = pod;
    }
    return chosen;
}

/* Gives NONE if there is no such node. With `likes_busy`, one that has pods on it is likelier; and
 * otherwise one that has room. */
static int pick_node(struct builder *builder, bool exists, bool likes_busy)
{
    struct model *model = builder->model;
    int chosen = NONE;
    size_t total = 0;
    for (int node = 0; node < NODES; node++) {
        int room = room_on(model, node);
        bool is_liked = model->nodes[node].has_existed;
        if (exists)
            is_liked = likes_busy ? room < model->nodes[node].cpu : room > 0;
        size_t weight = is_liked ? 6 : 1;
        if (model->nodes[node].exists == exists && builder_prefers(builder, weight, &total))
            chosen = node;
    }
    return chosen;
}

static struct short_string millicores(int cpu)
{
    struct short_string result;
    snprintf(result.text, sizeof result.text, "%dm", cpu);
    return result;
}

static int pick_size(struct builder *builder)
{
    static const int sizes[] = {100, 300, 500, 900, 1000};
    return sizes[builder_below(builder, COUNT(sizes))];
}

/* Pods */

#define TERM "[{'topologyKey':'zone','labelSelector':{'matchLabels':{'app':'web'}}}]"
#define REQUIRED "{'requiredDuringSchedulingIgnoredDuringExecution':" TERM "}"

/* Adds what a scheduler keeps indexes of. */
static void add_constraints(struct builder *builder, bool is_placed, struct buffer *fields)
{
    if (((const struct model *)builder->model)->has_rules) {
        constraints_write_pod(builder, is_placed, fields);
        return;
    }
    switch (builder_below(builder, 16)) {
    case 0:
        json_write(fields, ",'with':{'spec':{'affinity':{'podAffinity':" REQUIRED "}}}");
        break;
    case 1:
        json_write(fields, ",'with':{'spec':{'affinity':{'podAntiAffinity':" REQUIRED "}}}");
        break;
    case 2:
        json_write(fields, ",'with':{'spec':{'topologySpreadConstraints':[{'maxSkew':1,"
                           "'topologyKey':'zone','whenUnsatisfiable':'DoNotSchedule',"
                           "'labelSelector':{'matchLabels':{'app':'web'}}}]}}");
        break;
    case 3:
        json_write(fields, ",'with':{'spec':{'nodeSelector':{'zone':'east'}}}");
        break;
    case 4:
    case 5:
        json_write(fields, ",'with':{'spec':{'schedulerName':'another-scheduler'}}");
        break;
    default:
        break;
    }
    if (builder_chance(builder, 30))
        json_write(fields, ",'labels':{'app':'web'}");
}

/* `more` is further members, each after a comma. */
static void create_pod(struct builder *builder, int pod, int cpu, int node, struct text more)
{
    struct model *model = builder->model;
    AUTO_BUFFER fields = {0};
    json_write(&fields, "'name':%s,'cpu':%s", pod_names[pod], millicores(cpu).text);
    if (node != NONE)
        json_write(&fields, ",'node':%s", node_names[node]);
    buffer_append(&fields, more);
    builder_add(builder, "pods", pod_names[pod], "{'create':{'pod':{%.*s}}}",
                TEXT_ARG(buffer_text(&fields)));
    model->pods[pod].exists = true;
    model->pods[pod].cpu = cpu;
    model->pods[pod].node = node;
    if (model->pod == NONE)
        model->pod = pod;
}

static bool submit_pod(struct builder *builder)
{
    int pod = pick_pod(builder, false);
    if (pod == NONE)
        return false;
    AUTO_BUFFER constraints = {0};
    add_constraints(builder, false, &constraints);
    create_pod(builder, pod, pick_size(builder), NONE, buffer_text(&constraints));
    return true;
}

/* As a static pod does, or one that another scheduler has placed. Its node may be gone. */
static bool place_pod(struct builder *builder)
{
    struct model *model = builder->model;
    int pod = pick_pod(builder, false);
    int node = model->node != NONE ? model->node : pick_node(builder, true, false);
    if (pod == NONE || node == NONE || room_on(model, node) <= 0)
        return false;
    AUTO_BUFFER constraints = {0};
    add_constraints(builder, true, &constraints);
    int cpu = pick_size(builder);
    create_pod(builder, pod, MIN(cpu, room_on(model, node)), node, buffer_text(&constraints));
    return true;
}

static void remove_pod(struct builder *builder, int pod)
{
    struct model *model = builder->model;
    builder_add(builder, "pods", pod_names[pod], "{'delete':{'pod':%s}}", pod_names[pod]);
    model->pods[pod].exists = false;
    model->pod = pod;
}

static bool delete_pod(struct builder *builder)
{
    int pod = pick_pod(builder, true);
    if (pod != NONE)
        remove_pod(builder, pod);
    return pod != NONE;
}

/* A pod that is terminating keeps its room, and one that has finished does not. */
static bool wind_pod_down(struct builder *builder)
{
    struct model *model = builder->model;
    int pod = pick_pod(builder, true);
    if (pod == NONE || model->pods[pod].node == NONE)
        return false;
    const char *name = pod_names[pod];
    if (builder_chance(builder, 50)) {
        builder_add(builder, "pods", name, "{'delete':{'pod':%s,'grace':'30s'}}", name);
    } else {
        builder_add(builder, "pods", name, "{'patch':{'pod':%s,'with':{'status':{'phase':%s}}}}",
                    name, builder_one_of(builder, "Succeeded,Failed").text);
        model->pods[pod].cpu = 0;
    }
    model->pod = pod;
    return true;
}

static bool relabel_pod(struct builder *builder)
{
    int pod = pick_pod(builder, true);
    if (pod != NONE)
        builder_add(builder, "pods", pod_names[pod], "{'patch':{'pod':%s,'labels':{'app':%s}}}",
                    pod_names[pod], builder_one_of(builder, "web,cache,queue").text);
    return pod != NONE;
}

/* As a StatefulSet does: the same name comes back pending, on the same node or on another. */
static bool replace_pod(struct builder *builder)
{
    struct model *model = builder->model;
    int pod = pick_pod(builder, true);
    if (pod == NONE)
        return false;
    int node = builder_chance(builder, 30) ? NONE : pick_node(builder, true, false);
    if (builder_chance(builder, 25))
        node = model->pods[pod].node;
    if (!builder_allows(builder, "recreate-pod") || builder_chance(builder, 40)) {
        remove_pod(builder, pod);
        create_pod(builder, pod, pick_size(builder), node, NO_TEXT);
        return true;
    }
    builder_fault(builder, "recreate-pod name=%s%s%s", pod_names[pod],
                  node == NONE ? "" : " node=", node == NONE ? "" : node_names[node]);
    model->pods[pod].node = node;
    model->pod = pod;
    return true;
}

static bool bind_elsewhere(struct builder *builder)
{
    struct model *model = builder->model;
    int pod = pick_pod(builder, true), node = pick_node(builder, true, true);
    if (pod == NONE || node == NONE || model->pods[pod].node != NONE)
        return false;
    builder_add(builder, "pods", pod_names[pod], "{'bind':{'pod':%s,'node':%s}}", pod_names[pod],
                node_names[node]);
    model->pods[pod].node = node;
    return true;
}

/* Nodes */

static void create_node(struct builder *builder, int node, const char *zone)
{
    struct model *model = builder->model;
    int cores = builder_chance(builder, 70) ? 1 : 2;
    AUTO_BUFFER more = {0};
    if (model->has_rules)
        constraints_write_node(builder, &more);
    builder_add(builder, "nodes", node_names[node],
                "{'create':{'node':{'name':%s,'cpu':%d,'labels':{'zone':%s}%.*s}}}",
                node_names[node], cores, zone, TEXT_ARG(buffer_text(&more)));
    model->nodes[node].exists = true;
    model->nodes[node].has_existed = true;
    model->nodes[node].cpu = 1000 * cores;
}

static bool add_node(struct builder *builder)
{
    int node = pick_node(builder, false, false);
    if (node != NONE)
        create_node(builder, node, builder_one_of(builder, "east,west").text);
    return node != NONE;
}

static bool recreate_node(struct builder *builder)
{
    struct model *model = builder->model;
    int node = pick_node(builder, true, true);
    if (node == NONE || !builder_allows(builder, "recreate-node"))
        return false;
    bool deletes_pods = builder_chance(builder, 15);
    builder_fault(builder, "recreate-node name=%s%s%s", node_names[node],
                  builder_chance(builder, 20) ? " down=300ms" : "",
                  deletes_pods ? " pods=delete" : "");
    ARRAY_EACH (pod, model->pods)
        if (deletes_pods && pod->node == node)
            pod->exists = false;
    model->node = node;
    return true;
}

/* It is the first half of `recreate-node`, and so is allowed along with that. */
static bool delete_node(struct builder *builder)
{
    struct model *model = builder->model;
    int node = pick_node(builder, true, true);
    if (node == NONE || !builder_allows(builder, "recreate-node"))
        return false;
    builder_add(builder, "nodes", node_names[node], "{'delete':{'node':%s}}", node_names[node]);
    model->nodes[node].exists = false;
    model->node = node;
    return true;
}

static bool resize_node(struct builder *builder)
{
    struct model *model = builder->model;
    int node = pick_node(builder, true, true);
    if (node == NONE)
        return false;
    model->nodes[node].cpu = model->nodes[node].cpu == 1000 ? 2000 : 1000;
    struct short_string cpu = millicores(model->nodes[node].cpu);
    builder_add(builder, "nodes", node_names[node],
                "{'patch':{'node':%s,'with':{'status':{'capacity':{'cpu':%s},"
                "'allocatable':{'cpu':%s}}}}}",
                node_names[node], cpu.text, cpu.text);
    return true;
}

static bool cordon_node(struct builder *builder)
{
    int node = pick_node(builder, true, true);
    if (node == NONE)
        return false;
    const char *name = node_names[node];
    builder_add(builder, "nodes", name,
                "{'patch':{'node':%s,'with':{'spec':{'unschedulable':true}}}}", name);
    submit_pod(builder);
    builder_add(builder, "nodes", name,
                "{'patch':{'node':%s,'with':{'spec':{'unschedulable':false}}}}", name);
    return true;
}

static bool test_rules(struct builder *builder)
{
    if (!((const struct model *)builder->model)->has_rules)
        return false;
    int node = pick_node(builder, true, true), pod = pick_pod(builder, true);
    if (node != NONE)
        constraints_act(builder, node_names[node], pod == NONE ? NULL : pod_names[pod]);
    return node != NONE;
}

static const struct action actions[] = {
    {5, "pods", submit_pod},      {3, "pods", place_pod},    {5, "pods", delete_pod},
    {2, "pods", wind_pod_down},   {3, "pods", relabel_pod},  {6, "pods", replace_pod},
    {3, "pods", bind_elsewhere},  {2, "nodes", add_node},    {5, "nodes", recreate_node},
    {3, "nodes", delete_node},    {1, "nodes", resize_node}, {1, "nodes", cordon_node},
    {2, NULL, builder_interrupt}, {30, "pods", test_rules},  {0},
};

/* Windows */

static bool disturb_stream(struct builder *builder)
{
    static const char *const streams[] = {"pods", "pods", "pods", "nodes", "pods,nodes"};
    return builder_disturb_stream(builder, streams[builder_below(builder, COUNT(streams))]);
}

/* The pod in focus is small, and a node is added if need be, so that a bind is sure to follow. */
static void provoke_bind(struct builder *builder)
{
    struct model *model = builder->model;
    int node = pick_node(builder, true, false);
    if (node == NONE || room_on(model, node) < 300)
        add_node(builder);
    create_pod(builder, model->pod, builder_chance(builder, 50) ? 100 : 300, NONE, NO_TEXT);
}

static void provoke_refusal(struct builder *builder)
{
    create_pod(builder, ((struct model *)builder->model)->pod, 2000, NONE, NO_TEXT);
}

static struct window *disturb_new_pod(struct builder *builder, const char *kinds,
                                      const char *resource,
                                      void (*trigger)(struct builder *builder))
{
    struct model *model = builder->model;
    int pod = pick_pod(builder, false);
    /* Inside another window the subject may not hear of the pod. */
    if (pod == NONE || builder->open_windows)
        return NULL;
    model->pod = pod;
    AUTO_FREE char *match = string_format("resource=%s name=%s", resource, pod_names[pod]);
    struct window *window = builder_disturb_request(builder, kinds, match, trigger);
    if (window)
        snprintf(window->streams.text, sizeof window->streams.text, "pods");
    return window;
}

static bool disturb_bind(struct builder *builder)
{
    struct window *window = disturb_new_pod(
        builder, "pause,pause,pause,status,status,reset,latency", "pods/binding", provoke_bind);
    if (window)
        snprintf(window->after_end.text, sizeof window->after_end.text, "%s",
                 pod_names[((struct model *)builder->model)->pod]);
    return window;
}

static bool disturb_refusal(struct builder *builder)
{
    return disturb_new_pod(builder, "pause,status,reset", "pods/status", provoke_refusal);
}

/* Two pods wait for one node, which comes while the subject hears nothing more of pods. So it has
 * only its own memory of the first bind. Some schedulers forget that after 30 s. */
static bool contend_unseen(struct builder *builder)
{
    struct model *model = builder->model;
    int node = pick_node(builder, false, false), unused = 0;
    ARRAY_EACH (pod, model->pods)
        unused += !pod->exists;
    if (node == NONE || unused < 2 || builder->open_windows || !builder_allows(builder, "hold"))
        return false;
    AUTO_FREE char *zone = string_format("new-%d", builder->segment);
    AUTO_BUFFER constraint = {0};
    json_write(&constraint, ",'with':{'spec':{'nodeSelector':{'zone':%s}}}", zone);
    create_pod(builder, pick_pod(builder, false), 900, NONE, buffer_text(&constraint));
    create_pod(builder, pick_pod(builder, false), 900, NONE, buffer_text(&constraint));
    builder_add(builder, NULL, NULL, "{'sync':'subject'}");
    builder_fault(builder, "hold resource=pods");
    create_node(builder, node, zone);
    builder_open(builder, "hold", "")->before_end = builder_one_of(builder, "2s,6s,6s,6s,6s,45s");
    return true;
}

static const struct action windows[] = {
    {10, NULL, disturb_stream},
    {8, NULL, disturb_bind},
    {1, NULL, disturb_refusal},
    {1, NULL, contend_unseen},
    {0},
};

/* Faults that a correct scheduler works around, and that therefore outlast the others. */
static void add_standing_faults(struct builder *builder)
{
    builder->section = SECTION_FAULTS;
    if (builder_allows(builder, "gap") && builder_chance(builder, 12))
        builder_fault(builder,
                      "status code=504 reason=Timeout cause=\"Too large resource version\" "
                      "verb=list pinned=yes optional=yes");
    if (!builder_chance(builder, 6))
        return;
    builder_fault(builder, "status code=500 resource=pods/binding namespace=refused");
    builder->section = SECTION_STEPS;
    builder_add(builder, "pods", "refused/p",
                "{'create':{'pod':{'name':'p','namespace':'refused','cpu':'100m'}}}");
}

static void set_up(struct builder *builder)
{
    builder->section = SECTION_GIVEN;
    struct model *model = builder->model;
    model->has_rules = builder_chance(builder, RULES_PERCENT);
    if (model->has_rules)
        constraints_set_up(builder);
    int nodes = 1;
    if (!builder_chance(builder, 15))
        nodes = builder_chance(builder, 70) ? 2 : 3;
    nodes += model->has_rules;
    for (int node = 0; node < nodes; node++)
        create_node(builder, node, node % 2 ? "west" : "east");
    for (size_t count = 1 + builder_below(builder, 3); count; count--)
        place_pod(builder);
    if (builder_allows(builder, "status"))
        add_standing_faults(builder);
}

static tree *relevant_fields(struct text object)
{
    tree *fields = tree_parse(object);
    tree_set(fields, "apiVersion", NULL);
    tree_set(fields, "metadata.managedFields", NULL);
    tree_set(fields, "metadata.resourceVersion", NULL);
    TREE_ELEMENTS (condition, tree_get(fields, "status.conditions"))
        if (tree_is_object(condition))
            tree_set(condition, "lastHeartbeatTime", NULL);
    return fields;
}

const struct workload scheduler_workload = {
    .model_size = sizeof(struct model),
    .set_up = set_up,
    .clear_focus = clear_focus,
    .windows = windows,
    .actions = actions,
    .fault_targets = scheduler_fault_targets,
    .relevant_fields = relevant_fields,
};
