#include "explore/constraints.h"

#define REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"
#define HOSTNAME "kubernetes.io/hostname"
#define TAINT "{'key':'team','value':'red','effect':%s}"

static void give_claim(struct builder *builder, const char *name, const char *mode,
                       const char *zone)
{
    AUTO_BUFFER reach = {0};
    if (zone)
        json_write(&reach,
                   ",'nodeAffinity':{'required':{'nodeSelectorTerms':[{'matchExpressions':["
                   "{'key':'zone','operator':'In','values':[%s]}]}]}}",
                   zone);
    builder_add(
        builder, "persistentvolumes", name,
        "{'create':{'persistentvolume':{'name':%s,'with':{'status':{'phase':'Bound'},'spec':{"
        "'capacity':{'storage':'1Gi'},'accessModes':[%s],'nfs':{'server':'s','path':'/'},"
        "'claimRef':{'namespace':'default','name':%s}%.*s}}}}}",
        name, mode, name, TEXT_ARG(buffer_text(&reach)));
    builder_add(
        builder, "persistentvolumeclaims", name,
        "{'create':{'persistentvolumeclaim':{'name':%s,'annotations':{"
        "'pv.kubernetes.io/bind-completed':'yes'},'with':{'status':{'phase':'Bound'},'spec':{"
        "'volumeName':%s,'accessModes':[%s],'resources':{'requests':{'storage':'1Gi'}}}}}}}",
        name, name, mode);
}

void constraints_set_up(struct builder *builder)
{
    give_claim(builder, "zonal", "ReadWriteMany", builder_one_of(builder, "east,west").text);
    give_claim(builder, "single", "ReadWriteOncePod", NULL);
    builder_add(builder, "namespaces", "shop",
                "{'create':{'namespace':{'name':'shop','labels':{'team':'red'}}}}");
    builder_add(builder, "pods", "shop/web",
                "{'create':{'pod':{'name':'web','namespace':'shop','cpu':0,'node':'a','labels':{'"
                "app':'web'}}}}");
}

/* Pods. Each of these adds to a pod's shorthand. */

struct sketch {
    struct builder *builder;
    tree *fields;
    bool is_placed;
};

static bool chance(const struct sketch *sketch, size_t percent)
{
    return builder_chance(sketch->builder, percent);
}

static struct short_string one_of(const struct sketch *sketch, const char *words)
{
    return builder_one_of(sketch->builder, words);
}

/* New: what an affinity term and a spread constraint have in common. */
static tree *make_term(const struct sketch *sketch)
{
    tree *term = tree_format("{'topologyKey':%s}", one_of(sketch, "zone,zone," HOSTNAME).text);
    if (chance(sketch, 80))
        tree_set_string(term, "labelSelector.matchLabels.app",
                        one_of(sketch, "web,web,cache").text);
    else
        tree_append(term, "labelSelector.matchExpressions",
                    tree_format("{'key':'app','operator':%s,'values':['cache','queue']}",
                                one_of(sketch, "In,NotIn").text));
    if (chance(sketch, 15))
        tree_set(term, "matchLabelKeys", tree_format("['release']"));
    return term;
}

static void add_affinity_term(const struct sketch *sketch, const char *path)
{
    tree *term = make_term(sketch);
    if (chance(sketch, 15))
        tree_set(term, "namespaces",
                 tree_format("['shop',%s]", one_of(sketch, "default,other").text));
    if (chance(sketch, 20))
        tree_set(term, "namespaceSelector",
                 chance(sketch, 50) ? tree_format("{}")
                                    : tree_format("{'matchLabels':{'team':'red'}}"));
    if (!tree_get(term, "matchLabelKeys") && chance(sketch, 10))
        tree_set(term, "mismatchLabelKeys", tree_format("['release']"));
    tree_append(sketch->fields, path, term);
}

static void attract(const struct sketch *sketch)
{
    add_affinity_term(sketch, "with.spec.affinity.podAffinity." REQUIRED);
}

static void repel(const struct sketch *sketch)
{
    add_affinity_term(sketch, "with.spec.affinity.podAntiAffinity." REQUIRED);
}

static void spread(const struct sketch *sketch)
{
    const char *path = "with.spec.topologySpreadConstraints";
    AUTO_TREE *term = make_term(sketch);
    tree_set_integer(term, "maxSkew", chance(sketch, 85) ? 1 : 2);
    tree_set_string(term, "whenUnsatisfiable", "DoNotSchedule");
    if (chance(sketch, 15))
        tree_set_integer(term, "minDomains", 3);
    if (chance(sketch, 15))
        tree_set_string(term, "nodeAffinityPolicy", "Ignore");
    if (chance(sketch, 15))
        tree_set_string(term, "nodeTaintsPolicy", "Honor");
    if (!tree_find(tree_get(sketch->fields, path), "topologyKey", tree_string(term, "topologyKey")))
        tree_append(sketch->fields, path, tree_retain(term));
}

static void select_zone(const struct sketch *sketch)
{
    tree_set_string(sketch->fields, "with.spec.nodeSelector.zone",
                    one_of(sketch, "east,west").text);
}

static void require_node(const struct sketch *sketch)
{
    struct short_string test = one_of(sketch, "In,NotIn");
    tree_append(
        sketch->fields, "with.spec.affinity.nodeAffinity." REQUIRED ".nodeSelectorTerms",
        chance(sketch, 70)
            ? tree_format("{'matchExpressions':[{'key':'zone','operator':%s,'values':['east']}]}",
                          test.text)
            : tree_format("{'matchFields':[{'key':'metadata.name','operator':%s,'values':['a']}]}",
                          test.text));
}

static void tolerate(const struct sketch *sketch)
{
    tree_append(sketch->fields, "with.spec.tolerations",
                chance(sketch, 50)
                    ? tree_format("{'key':'team','value':%s}", one_of(sketch, "red,blue").text)
                    : tree_format("{'key':'team','operator':'Exists','effect':'NoSchedule'}"));
}

static void take_port(const struct sketch *sketch)
{
    tree_set_integer(sketch->fields, "hostPort", chance(sketch, 80) ? 80 : 443);
}

/* The claims are in the namespace `default`. */
static void claim(const struct sketch *sketch)
{
    if (!tree_get(sketch->fields, "namespace"))
        tree_set_string(sketch->fields, "claim", one_of(sketch, "zonal,zonal,single").text);
}

static void gate(const struct sketch *sketch)
{
    if (!sketch->is_placed)
        tree_set(sketch->fields, "with.spec.schedulingGates", tree_format("[{'name':'quota'}]"));
}

static void rank(const struct sketch *sketch)
{
    tree_set_integer(sketch->fields, "priority", chance(sketch, 50) ? 10 : 100);
    if (chance(sketch, 25))
        tree_set_string(sketch->fields, "with.spec.preemptionPolicy", "Never");
}

static const struct {
    size_t weight;
    void (*add)(const struct sketch *sketch);
} constraints[] = {
    {4, attract},  {5, repel},     {5, spread}, {2, select_zone}, {2, require_node},
    {2, tolerate}, {3, take_port}, {3, claim},  {1, gate},        {3, rank},
};

static void constrain(const struct sketch *sketch)
{
    void (*add)(const struct sketch *sketch) = constraints[0].add;
    size_t total = 0;
    ARRAY_EACH (each, constraints)
        if (builder_prefers(sketch->builder, each->weight, &total))
            add = each->add;
    add(sketch);
}

/* No kubelet runs, so a victim that has a grace period keeps its room. */
static void fill_in(const struct sketch *sketch)
{
    if (chance(sketch, 85))
        tree_set_string(sketch->fields, "labels.app", one_of(sketch, "web,web,cache").text);
    if (chance(sketch, 30))
        tree_set_string(sketch->fields, "labels.release", one_of(sketch, "old,new").text);
    if (chance(sketch, 70))
        tree_set_integer(sketch->fields, "with.spec.terminationGracePeriodSeconds", 0);
    for (size_t percent = 85; chance(sketch, percent); percent = 25)
        constrain(sketch);
}

void constraints_write_pod(struct builder *builder, bool is_placed, struct buffer *fields)
{
    AUTO_TREE *made = tree_new_object();
    fill_in(&(struct sketch){builder, made, is_placed});
    TREE_MEMBERS (key, value, made) {
        json_write(fields, ",%s:", key);
        tree_print(fields, value);
    }
}

void constraints_write_node(struct builder *builder, struct buffer *fields)
{
    if (builder_chance(builder, 15))
        json_write(
            fields, ",'with':{'spec':{'taints':[" TAINT "]}}",
            builder_one_of(builder, "NoSchedule,NoSchedule,NoExecute,PreferNoSchedule").text);
    else if (builder_chance(builder, 10))
        json_write(fields, ",'with':{'spec':{'unschedulable':true}}");
}

/* Actions */

/* Takes `fields`. The line's place in the plan makes the name unique. */
static void create_pod(struct builder *builder, const char *prefix, tree *fields)
{
    AUTO_FREE char *name = string_format("%s-%zu", prefix, builder->position);
    tree_set_string(fields, "name", name);
    AUTO_BUFFER json = {0};
    tree_print(&json, fields);
    tree_release(fields);
    builder_add(builder, "pods", name, "{'create':{'pod':%.*s}}", TEXT_ARG(buffer_text(&json)));
}

/* They are small, so that the rules run out before the room does. */
static void scale_up(struct builder *builder)
{
    tree *fields = tree_format("{'cpu':'20m','count':%d}", 2 + (int)builder_below(builder, 4));
    if (builder_chance(builder, 20))
        tree_set_string(fields, "namespace", "shop");
    fill_in(&(struct sketch){builder, fields, false});
    /* Otherwise a wrong bind is mostly excused by what has only just changed. */
    if (builder_chance(builder, 50))
        builder_add(builder, NULL, NULL, "{'sync':'subject'}");
    create_pod(builder, "replica", fields);
}

static void send_urgent_pod(struct builder *builder)
{
    tree *fields = tree_format("{'cpu':%s}", builder_one_of(builder, "500m,900m,1").text);
    struct sketch sketch = {builder, fields, false};
    rank(&sketch);
    if (builder_chance(builder, 30))
        fill_in(&sketch);
    create_pod(builder, "urgent", fields);
}

/* A node of its own is full of lesser pods, of which the urgent one needs a few. */
static void send_pod_into_crowd(struct builder *builder)
{
    AUTO_FREE char *node = string_format("crowded-%zu", builder->position);
    builder_add(builder, "nodes", node, "{'create':{'node':{'name':%s,'cpu':'500m'}}}", node);
    create_pod(builder, "lesser", tree_format("{'cpu':'100m','count':5,'node':%s}", node));
    builder_add(builder, NULL, NULL, "{'sync':'subject'}");
    create_pod(builder, "urgent",
               tree_format("{'cpu':%s,'priority':100,'with':{'spec':{'nodeSelector':{'" HOSTNAME
                           "':%s}}}}",
                           builder_one_of(builder, "100m,200m").text, node));
}

static void change_node(struct builder *builder, const char *node)
{
    AUTO_BUFFER change = {0};
    if (builder_chance(builder, 50))
        json_write(&change, "'labels':{'zone':%s}",
                   builder_one_of(builder, "east,west,north").text);
    else if (builder_chance(builder, 40))
        json_write(&change, "'with':{'spec':{'unschedulable':true}}");
    else if (builder_chance(builder, 50))
        json_write(&change, "'with':{'spec':{'taints':[" TAINT "]}}", "NoSchedule");
    else
        json_write(&change, "'with':{'spec':{'taints':[],'unschedulable':false}}");
    builder_add(builder, "nodes", node, "{'patch':{'node':%s,%.*s}}", node,
                TEXT_ARG(buffer_text(&change)));
}

void constraints_act(struct builder *builder, const char *node, const char *pod)
{
    size_t choice = builder_below(builder, 20);
    if (choice < 1)
        send_pod_into_crowd(builder);
    else if (choice < 4)
        send_urgent_pod(builder);
    else if (choice < 7)
        change_node(builder, node);
    else if (choice < 8)
        builder_add(builder, "namespaces", "shop",
                    "{'patch':{'namespace':'shop','labels':{'team':%s}}}",
                    builder_one_of(builder, "red,blue").text);
    else if (choice < 9 && pod)
        builder_add(builder, "pods", pod,
                    "{'patch':{'pod':%s,'with':{'spec':{'schedulingGates':[]}}}}", pod);
    else
        scale_up(builder);
}
