#include "tape/lives/endings.h"

#include "common/kube/pod.h"

#include <assert.h>

#define PREEMPTIONS "PreemptionByScheduler,PreemptionByKubeScheduler"
#define NODE_DISRUPTIONS "DeletionByTaintManager,DeletionByPodGC,TerminationByKubelet"

/* How far apart a scheduler sends a nomination and its deletions, in either order. */
#define PREEMPTION_SPAN (2 * SECOND)
/* How far two streams of a tape, or a timer and its effect, may be out of step. */
#define SLACK SECOND
#define LONGEST_DRAIN (10 * MINUTE)

struct notice ending_notice(struct text pod, struct text status)
{
    JSON_ELEMENTS (condition, json_get(status, "conditions")) {
        struct text reason = json_get_word(condition.value, "reason");
        if (!reason.size)
            continue;
        struct text type = json_get_word(condition.value, "type");
        /* Volcano says it in this way, and evicts only pods of its own. */
        if (text_is(type, "Ready") && text_is(reason, "Evict"))
            return (struct notice){true, false, ENDING_PREEMPTION, pod_scheduler(pod)};
        if (!text_is(type, "DisruptionTarget") ||
            !text_is(json_get_word(condition.value, "status"), "True"))
            continue;
        struct text message = json_get_word(condition.value, "message");
        if (text_in_list(reason, PREEMPTIONS))
            return (struct notice){true, false, ENDING_PREEMPTION, text_cut(&message, ':')};
        return (struct notice){true, text_is(reason, "EvictionByEvictionAPI"),
                               text_in_list(reason, NODE_DISRUPTIONS) ? ENDING_NODE : ENDING_OWN,
                               NO_TEXT};
    }
    return (struct notice){0};
}

/* `trouble` may be NULL. */
static void blame_node(struct life *life, struct trouble *trouble)
{
    life->ending = ENDING_NODE;
    if (trouble)
        trouble->struck = MIN(trouble->struck, MAX(pod_end_start(life->end), trouble->from));
}

static void blame_for_leavers(struct node_life *node, struct trouble *trouble, nanoseconds since)
{
    while (node->leavers.count) {
        struct life *last = node->leavers.items[node->leavers.count - 1];
        if (last->end.deleted < since)
            break;
        blame_node(last, trouble);
        node->leavers.count--;
    }
}

/* A kubelet gives a reason when it rejects or evicts a pod, and none when a container fails. */
static bool was_given_up(struct text pod)
{
    struct text reason = json_get_word(pod, "status.reason");
    return reason.size && !text_is(reason, "DeadlineExceeded");
}

static bool has_outstayed_taint(const struct life *life, struct text pod)
{
    VECTOR_EACH (trouble, &life->node->troubles)
        if (trouble->taint && trouble->until == NEVER &&
            MAX(trouble->from, life->bound) + pod_tolerance(pod, text_of(trouble->taint)) <=
                life->end.deleted + SLACK)
            return true;
    return false;
}

static void suspect(struct life *life, const struct life *nominee)
{
    if (nominee->priority > life->priority) {
        life->was_in_the_way = true;
        life->preemptor = nominee->scheduler;
    }
}

/* With no notice given, only the last pod to leave a cordoned node shows that it was a drain. */
static void add_leaver(struct life *life)
{
    struct node_life *node = life->node;
    nanoseconds time = life->end.deleted;
    for (size_t i = node->nominations.count;
         i-- && node->nominations.items[i].time >= time - PREEMPTION_SPAN && !life->was_in_the_way;)
        suspect(life, node->nominations.items[i].pod);
    VECTOR_PUSH(&node->leavers, life);
    struct trouble *cordon = node_life_trouble(node, TROUBLE_CORDON);
    if (cordon && !life->stays_with_node && (!node->evictable || cordon->struck != NEVER))
        blame_for_leavers(node, cordon, MAX(cordon->from, time - LONGEST_DRAIN));
}

void ending_attribute(struct life *life, struct text pod, struct notice notice)
{
    struct node_life *node = life->node;
    assert(node && pod_end_start(life->end) != NEVER);
    struct trouble *absence = node_life_trouble(node, TROUBLE_ABSENCE);
    struct trouble *cordon = node_life_trouble(node, TROUBLE_CORDON);
    bool has_finished = life->end.finished != NEVER;
    if (life->ending == ENDING_PREEMPTION)
        return;
    if (notice.is_eviction && cordon)
        blame_node(life, cordon);
    else if (absence && (!has_finished || life->end.has_failed))
        blame_node(life, absence);
    else if (notice.is_given)
        life->ending = notice.ending;
    else if (has_finished)
        life->ending = life->end.has_failed && was_given_up(pod) ? ENDING_NODE : ENDING_OWN;
    else if (has_outstayed_taint(life, pod))
        life->ending = ENDING_NODE;
    else
        add_leaver(life);
}

void ending_note_nomination(struct node_life *node, const struct life *nominee, nanoseconds time)
{
    VECTOR_PUSH(&node->nominations, (struct nomination){time, nominee});
    for (size_t i = node->leavers.count;
         i-- && node->leavers.items[i]->end.deleted >= time - PREEMPTION_SPAN;)
        suspect(node->leavers.items[i], nominee);
}

void ending_note_loss(struct node_life *node, nanoseconds time)
{
    blame_for_leavers(node, node_life_trouble(node, TROUBLE_ABSENCE), time - SLACK);
}
