#include "tape/lives/nodes.h"

#include "common/kube/names.h"
#include "common/kube/pod.h"

/* A node may be back within this time and keep its pods: the pod collector looks every 20 s, and
 * then waits for 40 s. */
#define LONGEST_HARMLESS_ABSENCE MINUTE

struct trouble *node_life_trouble(const struct node_life *node, enum trouble_kind kind)
{
    for (size_t i = node->troubles.count; i--;)
        if (node->troubles.items[i].kind == kind)
            return node->troubles.items[i].until == NEVER ? &node->troubles.items[i] : NULL;
    return NULL;
}

static void set_trouble(struct node_life *node, enum trouble_kind kind, bool holds,
                        nanoseconds time)
{
    struct trouble *open = node_life_trouble(node, kind);
    if (open && !holds)
        open->until = time;
    else if (!open && holds)
        VECTOR_PUSH(&node->troubles, (struct trouble){kind, time, NEVER, NEVER, NULL});
}

static bool is_same_taint(struct text one, struct text other)
{
    static const char *const keys[] = {"key", "value", "effect"};
    ARRAY_EACH (key, keys)
        if (!text_equal(json_get_word(one, *key), json_get_word(other, *key)))
            return false;
    return true;
}

static bool has_open_taint(const struct node_life *node, struct text taint)
{
    VECTOR_EACH (trouble, &node->troubles)
        if (trouble->taint && trouble->until == NEVER &&
            is_same_taint(text_of(trouble->taint), taint))
            return true;
    return false;
}

static bool lists_taint(struct text taints, struct text taint)
{
    JSON_ELEMENTS (each, taints)
        if (is_same_taint(each.value, taint))
            return true;
    return false;
}

void node_life_see(struct node_life *node, struct text json, nanoseconds time)
{
    struct text spec = json_get(json, "spec"), taints = json_get(spec, "taints");
    bool is_closed = json_get_bool(spec, "unschedulable");
    VECTOR_EACH (trouble, &node->troubles)
        if (trouble->taint && trouble->until == NEVER &&
            !lists_taint(taints, text_of(trouble->taint)))
            trouble->until = time;
    JSON_ELEMENTS (taint, taints) {
        is_closed |= text_in_list(json_get_word(taint.value, "key"), DRAIN_NOTICES);
        if (text_is(json_get_word(taint.value, "effect"), "NoExecute") &&
            !has_open_taint(node, taint.value))
            VECTOR_PUSH(&node->troubles, (struct trouble){TROUBLE_TAINT, time, NEVER, NEVER,
                                                          text_copy(taint.value)});
    }
    set_trouble(node, TROUBLE_CORDON, is_closed, time);
    set_trouble(node, TROUBLE_ABSENCE, !json.size, time);
}

void node_life_free(void *node)
{
    struct node_life *self = node;
    VECTOR_EACH (trouble, &self->troubles)
        free(trouble->taint);
    free(self->troubles.items);
    free(self->leavers.items);
    free(self->nominations.items);
    free(self->name);
    free(self);
}

static nanoseconds strike_time(const struct trouble *trouble, struct text pod, nanoseconds since,
                               nanoseconds horizon)
{
    if (trouble->kind == TROUBLE_CORDON)
        return trouble->struck >= since && !pod_stays_with_node(pod) ? trouble->struck : NEVER;
    since = MAX(since, trouble->from);
    if (trouble->kind == TROUBLE_TAINT) {
        nanoseconds time = since + pod_tolerance(pod, text_of(trouble->taint));
        return time < trouble->until && time <= horizon ? time : NEVER;
    }
    if (trouble->struck != NEVER)
        return MAX(trouble->struck, since);
    return trouble->until - since > LONGEST_HARMLESS_ABSENCE ? since : NEVER;
}

struct strike node_life_strike(const struct node_life *node, struct text pod, nanoseconds since,
                               nanoseconds horizon)
{
    struct strike first = {.time = NEVER};
    VECTOR_EACH (trouble, &node->troubles) {
        if (trouble->from > first.time)
            break;
        nanoseconds time =
            trouble->until > since ? strike_time(trouble, pod, since, horizon) : NEVER;
        if (time < first.time)
            first = (struct strike){time, trouble->kind};
    }
    return first;
}
