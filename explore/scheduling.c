/* Workloads for a scheduler: a few small nodes that fill up, and pods whose names are used again.
 *
 * The model does not know where the subject puts a pod. It need not be right: a step that turns out
 * to be impossible is passed over. */
#include "explore/draft.h"

#include <stdio.h>

enum { NODES = 4, PODS = 8, NONE = -1 };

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
    int pod, node; /* in focus, or NONE */
};

static void blur(struct draft *draft)
{
    struct model *model = draft->model;
    model->pod = model->node = NONE;
}

static int room_on(const struct model *model, int node)
{
    int room = model->nodes[node].cpu;
    ARRAY_EACH (pod, model->pods)
        room -= pod->exists && pod->node == node ? pod->cpu : 0;
    return room;
}

/* Each of these gives NONE if there is no such thing. */

static int pick_pod(struct draft *draft, bool exists)
{
    struct model *model = draft->model;
    int chosen = model->pod;
    if (chosen != NONE && model->pods[chosen].exists == exists && draft_chance(draft, 75))
        return chosen;
    size_t total = 0;
    chosen = NONE;
    for (int pod = 0; pod < PODS; pod++) {
        if (model->pods[pod].exists != exists)
            continue;
        if (!exists)
            return pod;
        size_t weight = model->node != NONE && model->pods[pod].node == model->node ? 6 : 1;
        chosen = draft_below(draft, total += weight) < weight ? pod : chosen;
    }
    return chosen;
}

/* With `likes_busy`, one that has pods on it is likelier; and otherwise one that has room. */
static int pick_node(struct draft *draft, bool exists, bool likes_busy)
{
    struct model *model = draft->model;
    int chosen = NONE;
    size_t total = 0;
    for (int node = 0; node < NODES; node++) {
        int room = room_on(model, node);
        bool is_liked = !exists      ? model->nodes[node].has_existed
                        : likes_busy ? room < model->nodes[node].cpu
                                     : room > 0;
        size_t weight = is_liked ? 6 : 1;
        if (model->nodes[node].exists == exists)
            chosen = draft_below(draft, total += weight) < weight ? node : chosen;
    }
    return chosen;
}

static struct short_string millicores(int cpu)
{
    struct short_string label;
    snprintf(label.text, sizeof label.text, "%dm", cpu);
    return label;
}

static int pick_size(struct draft *draft)
{
    static const int sizes[] = {100, 300, 500, 900, 1000};
    return sizes[draft_below(draft, COUNT(sizes))];
}

/* Pods */

#define TERM "[{'topologyKey':'zone','labelSelector':{'matchLabels':{'app':'web'}}}]"
#define REQUIRED "{'requiredDuringSchedulingIgnoredDuringExecution':" TERM "}"

/* Adds what a scheduler keeps indexes of. */
static void add_wishes(struct draft *draft, struct buffer *fields)
{
    switch (draft_below(draft, 16)) {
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
    if (draft_chance(draft, 30))
        json_write(fields, ",'labels':{'app':'web'}");
}

/* `more` is further members, each after a comma. */
static void create_pod(struct draft *draft, int pod, int cpu, int node, struct text more)
{
    struct model *model = draft->model;
    AUTO_BUFFER fields = {0};
    json_write(&fields, "'name':%s,'cpu':%s", pod_names[pod], millicores(cpu).text);
    if (node != NONE)
        json_write(&fields, ",'node':%s", node_names[node]);
    buffer_append(&fields, more);
    draft_add(draft, "pods", pod_names[pod], "{'create':{'pod':{%.*s}}}",
              TEXT_ARG(buffer_text(&fields)));
    model->pods[pod].exists = true;
    model->pods[pod].cpu = cpu;
    model->pods[pod].node = node;
    model->pod = model->pod == NONE ? pod : model->pod;
}

static bool submit_pod(struct draft *draft)
{
    int pod = pick_pod(draft, false);
    if (pod == NONE)
        return false;
    AUTO_BUFFER wishes = {0};
    add_wishes(draft, &wishes);
    create_pod(draft, pod, pick_size(draft), NONE, buffer_text(&wishes));
    return true;
}

/* As a static pod does, or one that another scheduler has placed. Its node may be gone. */
static bool place_pod(struct draft *draft)
{
    struct model *model = draft->model;
    int pod = pick_pod(draft, false);
    int node = model->node != NONE ? model->node : pick_node(draft, true, false);
    if (pod == NONE || node == NONE || room_on(model, node) <= 0)
        return false;
    AUTO_BUFFER wishes = {0};
    add_wishes(draft, &wishes);
    int cpu = pick_size(draft);
    create_pod(draft, pod, MIN(cpu, room_on(model, node)), node, buffer_text(&wishes));
    return true;
}

static void remove_pod(struct draft *draft, int pod)
{
    struct model *model = draft->model;
    draft_add(draft, "pods", pod_names[pod], "{'delete':{'pod':%s}}", pod_names[pod]);
    model->pods[pod].exists = false;
    model->pod = pod;
}

static bool delete_pod(struct draft *draft)
{
    int pod = pick_pod(draft, true);
    if (pod != NONE)
        remove_pod(draft, pod);
    return pod != NONE;
}

/* A pod that is terminating keeps its room, and one that has finished does not. */
static bool wind_pod_down(struct draft *draft)
{
    struct model *model = draft->model;
    int pod = pick_pod(draft, true);
    if (pod == NONE || model->pods[pod].node == NONE)
        return false;
    const char *name = pod_names[pod];
    if (draft_chance(draft, 50)) {
        draft_add(draft, "pods", name, "{'delete':{'pod':%s,'grace':'30s'}}", name);
    } else {
        draft_add(draft, "pods", name, "{'patch':{'pod':%s,'with':{'status':{'phase':%s}}}}", name,
                  draft_one_of(draft, "Succeeded,Failed").text);
        model->pods[pod].cpu = 0;
    }
    model->pod = pod;
    return true;
}

static bool relabel_pod(struct draft *draft)
{
    int pod = pick_pod(draft, true);
    if (pod != NONE)
        draft_add(draft, "pods", pod_names[pod], "{'patch':{'pod':%s,'labels':{'app':%s}}}",
                  pod_names[pod], draft_one_of(draft, "web,cache,queue").text);
    return pod != NONE;
}

/* As a StatefulSet does: the same name comes back pending, on the same node or on another. */
static bool replace_pod(struct draft *draft)
{
    struct model *model = draft->model;
    int pod = pick_pod(draft, true);
    if (pod == NONE)
        return false;
    int node = draft_chance(draft, 30) ? NONE : pick_node(draft, true, false);
    if (draft_chance(draft, 25))
        node = model->pods[pod].node;
    if (!draft_allows(draft, "recreate-pod") || draft_chance(draft, 40)) {
        remove_pod(draft, pod);
        create_pod(draft, pod, pick_size(draft), node, NO_TEXT);
        return true;
    }
    draft_fault(draft, "recreate-pod name=%s%s%s", pod_names[pod],
                node == NONE ? "" : " node=", node == NONE ? "" : node_names[node]);
    model->pods[pod].node = node;
    model->pod = pod;
    return true;
}

static bool bind_elsewhere(struct draft *draft)
{
    struct model *model = draft->model;
    int pod = pick_pod(draft, true), node = pick_node(draft, true, true);
    if (pod == NONE || node == NONE || model->pods[pod].node != NONE)
        return false;
    draft_add(draft, "pods", pod_names[pod], "{'bind':{'pod':%s,'node':%s}}", pod_names[pod],
              node_names[node]);
    model->pods[pod].node = node;
    return true;
}

/* Nodes */

static void create_node(struct draft *draft, int node, const char *zone)
{
    struct model *model = draft->model;
    int cores = draft_chance(draft, 70) ? 1 : 2;
    draft_add(draft, "nodes", node_names[node],
              "{'create':{'node':{'name':%s,'cpu':%d,'labels':{'zone':%s}}}}", node_names[node],
              cores, zone);
    model->nodes[node].exists = model->nodes[node].has_existed = true;
    model->nodes[node].cpu = 1000 * cores;
}

static bool add_node(struct draft *draft)
{
    int node = pick_node(draft, false, false);
    if (node != NONE)
        create_node(draft, node, draft_one_of(draft, "east,west").text);
    return node != NONE;
}

static bool recreate_node(struct draft *draft)
{
    struct model *model = draft->model;
    int node = pick_node(draft, true, true);
    if (node == NONE || !draft_allows(draft, "recreate-node"))
        return false;
    bool deletes_pods = draft_chance(draft, 15);
    draft_fault(draft, "recreate-node name=%s%s%s", node_names[node],
                draft_chance(draft, 20) ? " down=300ms" : "", deletes_pods ? " pods=delete" : "");
    ARRAY_EACH (pod, model->pods)
        pod->exists &= !deletes_pods || pod->node != node;
    model->node = node;
    return true;
}

/* It is the first half of `recreate-node`, and so is allowed along with that. */
static bool delete_node(struct draft *draft)
{
    struct model *model = draft->model;
    int node = pick_node(draft, true, true);
    if (node == NONE || !draft_allows(draft, "recreate-node"))
        return false;
    draft_add(draft, "nodes", node_names[node], "{'delete':{'node':%s}}", node_names[node]);
    model->nodes[node].exists = false;
    model->node = node;
    return true;
}

static bool resize_node(struct draft *draft)
{
    struct model *model = draft->model;
    int node = pick_node(draft, true, true);
    if (node == NONE)
        return false;
    model->nodes[node].cpu = model->nodes[node].cpu == 1000 ? 2000 : 1000;
    struct short_string cpu = millicores(model->nodes[node].cpu);
    draft_add(draft, "nodes", node_names[node],
              "{'patch':{'node':%s,'with':{'status':{'capacity':{'cpu':%s},"
              "'allocatable':{'cpu':%s}}}}}",
              node_names[node], cpu.text, cpu.text);
    return true;
}

static bool cordon_node(struct draft *draft)
{
    int node = pick_node(draft, true, true);
    if (node == NONE)
        return false;
    const char *name = node_names[node];
    draft_add(draft, "nodes", name, "{'patch':{'node':%s,'with':{'spec':{'unschedulable':true}}}}",
              name);
    submit_pod(draft);
    draft_add(draft, "nodes", name, "{'patch':{'node':%s,'with':{'spec':{'unschedulable':false}}}}",
              name);
    return true;
}

static const struct move moves[] = {
    {5, "pods", submit_pod},     {3, "pods", place_pod},
    {5, "pods", delete_pod},     {2, "pods", wind_pod_down},
    {3, "pods", relabel_pod},    {6, "pods", replace_pod},
    {3, "pods", bind_elsewhere}, {2, "nodes", add_node},
    {5, "nodes", recreate_node}, {3, "nodes", delete_node},
    {1, "nodes", resize_node},   {1, "nodes", cordon_node},
    {2, NULL, draft_interrupt},  {0},
};

/* Windows */

static bool disturb_stream(struct draft *draft)
{
    static const char *const streams[] = {"pods", "pods", "pods", "nodes", "pods,nodes"};
    return draft_disturb_stream(draft, streams[draft_below(draft, COUNT(streams))]);
}

/* The pod in focus is small, and a node is added if need be, so that a bind is sure to follow. */
static void provoke_bind(struct draft *draft)
{
    struct model *model = draft->model;
    int node = pick_node(draft, true, false);
    if (node == NONE || room_on(model, node) < 300)
        add_node(draft);
    create_pod(draft, model->pod, draft_chance(draft, 50) ? 100 : 300, NONE, NO_TEXT);
}

static void provoke_refusal(struct draft *draft)
{
    create_pod(draft, ((struct model *)draft->model)->pod, 2000, NONE, NO_TEXT);
}

static struct window *disturb_new_pod(struct draft *draft, const char *kinds, const char *resource,
                                      void (*trigger)(struct draft *draft))
{
    struct model *model = draft->model;
    int pod = pick_pod(draft, false);
    /* Inside another window the subject may not hear of the pod. */
    if (pod == NONE || draft->open_windows)
        return NULL;
    model->pod = pod;
    AUTO_FREE char *match = string_format("resource=%s name=%s", resource, pod_names[pod]);
    struct window *window = draft_disturb_request(draft, kinds, match, trigger);
    if (window)
        snprintf(window->streams.text, sizeof window->streams.text, "pods");
    return window;
}

static bool disturb_bind(struct draft *draft)
{
    struct window *window = disturb_new_pod(draft, "pause,pause,pause,status,status,reset,latency",
                                            "pods/binding", provoke_bind);
    if (window)
        snprintf(window->after_end.text, sizeof window->after_end.text, "%s",
                 pod_names[((struct model *)draft->model)->pod]);
    return window;
}

static bool disturb_refusal(struct draft *draft)
{
    return disturb_new_pod(draft, "pause,status,reset", "pods/status", provoke_refusal);
}

/* Two pods wait for one node, which comes while the subject hears nothing more of pods. So it has
 * only its own memory of the first bind. Some schedulers forget that after 30 s. */
static bool contend_unseen(struct draft *draft)
{
    struct model *model = draft->model;
    int node = pick_node(draft, false, false), unused = 0;
    ARRAY_EACH (pod, model->pods)
        unused += !pod->exists;
    if (node == NONE || unused < 2 || draft->open_windows || !draft_allows(draft, "hold"))
        return false;
    AUTO_FREE char *zone = string_format("new-%d", draft->episode);
    AUTO_BUFFER wish = {0};
    json_write(&wish, ",'with':{'spec':{'nodeSelector':{'zone':%s}}}", zone);
    create_pod(draft, pick_pod(draft, false), 900, NONE, buffer_text(&wish));
    create_pod(draft, pick_pod(draft, false), 900, NONE, buffer_text(&wish));
    draft_add(draft, NULL, NULL, "{'sync':'subject'}");
    draft_fault(draft, "hold resource=pods");
    create_node(draft, node, zone);
    draft_open(draft, "hold", "")->before_end = draft_one_of(draft, "2s,6s,6s,6s,6s,45s");
    return true;
}

static const struct move windows[] = {
    {10, NULL, disturb_stream},
    {8, NULL, disturb_bind},
    {1, NULL, disturb_refusal},
    {1, NULL, contend_unseen},
    {0},
};

/* Faults that a correct scheduler works around, and that therefore outlast the others. */
static void add_standing_faults(struct draft *draft)
{
    draft->section = SECTION_FAULTS;
    if (draft_allows(draft, "gap") && draft_chance(draft, 12))
        draft_fault(draft, "status code=504 reason=Timeout cause=\"Too large resource version\" "
                           "verb=list pinned=yes optional=yes");
    if (!draft_chance(draft, 6))
        return;
    draft_fault(draft, "status code=500 resource=pods/binding namespace=refused");
    draft->section = SECTION_STEPS;
    draft_add(draft, "pods", "refused/p",
              "{'create':{'pod':{'name':'p','namespace':'refused','cpu':'100m'}}}");
}

static void set_up(struct draft *draft)
{
    draft->section = SECTION_GIVEN;
    int nodes = draft_chance(draft, 15) ? 1 : draft_chance(draft, 70) ? 2 : 3;
    for (int node = 0; node < nodes; node++)
        create_node(draft, node, node % 2 ? "west" : "east");
    for (size_t count = 1 + draft_below(draft, 3); count; count--)
        place_pod(draft);
    if (draft_allows(draft, "status"))
        add_standing_faults(draft);
}

const struct workload scheduling_workload = {sizeof(struct model), set_up, blur, windows, moves};
