#include "report/compare/usage.h"

#include "common/kube/pod.h"

/* Names in its amounts are the keys of `fills`. */
struct used_node {
    amounts requested, allocatable;
    size_t workloads;
    bool is_gone;
};

struct used_by_pod {
    const struct life *life; /* NULL until it has been seen */
    struct used_node *node;  /* NULL unless it takes room */
    amounts requests;
    bool is_waiting;
};

/* Time */

static nanoseconds point_start(const struct usage *usage, size_t point)
{
    return (nanoseconds)((__int128)usage->chart_length * point / SERIES_POINTS);
}

double usage_seconds(const struct usage *usage, size_t point)
{
    nanoseconds end = MIN(point_start(usage, point + 1), usage->length);
    return time_seconds(MAX(end - point_start(usage, point), 0));
}

static void add_area(const struct usage *usage, struct gauge *gauge, nanoseconds until)
{
    gauge->peak = MAX(gauge->peak, gauge->value);
    until = MIN(until, usage->length);
    if (until <= usage->now)
        return;
    gauge->area += gauge->value * time_seconds(until - usage->now);
    for (size_t point = (size_t)((__int128)usage->now * SERIES_POINTS / usage->chart_length);
         point < SERIES_POINTS && point_start(usage, point) < until; point++) {
        nanoseconds from = MAX(usage->now, point_start(usage, point));
        nanoseconds to = MIN(until, point_start(usage, point + 1));
        gauge->areas[point] += gauge->value * time_seconds(MAX(to - from, 0));
    }
}

static void advance(struct usage *usage, nanoseconds time)
{
    if (time == usage->now)
        return;
    add_area(usage, &usage->waiting, time);
    add_area(usage, &usage->nodes_used, time);
    MAP_EACH (entry, &usage->fills) {
        struct fill *fill = entry->value;
        add_area(usage, &fill->requested, time);
        add_area(usage, &fill->allocatable, time);
    }
    usage->now = time;
}

void usage_conclude(struct usage *usage)
{
    advance(usage, NEVER);
}

/* Room */

static struct map_entry *fill_slot(struct usage *usage, struct text resource)
{
    struct map_entry *slot = map_slot(&usage->fills, resource);
    if (!slot->value)
        slot->value = NEW(struct fill);
    return slot;
}

static struct used_node *node_named(struct usage *usage, struct text name)
{
    struct map_entry *slot = map_slot(&usage->nodes, name);
    if (!slot->value)
        slot->value = NEW(struct used_node);
    return slot->value;
}

/* Adds the node to the totals, or with a `sign` of -1 takes it out of them. Amounts are counted in
 * whole units of a scheduler's, which a double adds exactly. */
static void count_node(struct usage *usage, const struct used_node *node, int sign)
{
    if (!node->workloads || node->is_gone)
        return;
    usage->nodes_used.value += sign;
    VECTOR_EACH (room, &node->allocatable) {
        struct fill *fill = map_get(&usage->fills, room->name);
        quantity unit = resource_round_up(room->name, 1);
        quantity asked = amounts_get(&node->requested, room->name) / unit;
        quantity offered = room->value / unit;
        fill->requested.value += sign * (double)asked;
        fill->allocatable.value += sign * (double)offered;
    }
}

void usage_see_node(struct usage *usage, const struct record *event, nanoseconds time)
{
    advance(usage, time);
    struct used_node *node = node_named(usage, json_get_word(event->json, "metadata.name"));
    count_node(usage, node, -1);
    node->is_gone = event->type == RECORD_DELETED;
    node->allocatable.count = 0;
    JSON_MEMBERS (room, node_allocatable(event->json))
        amounts_add(&node->allocatable, fill_slot(usage, room.key)->key,
                    quantity_from_json(room.value));
    count_node(usage, node, 1);
}

static void count_pod(struct usage *usage, const struct used_by_pod *pod, int sign)
{
    usage->waiting.value += sign * pod->is_waiting;
    if (!pod->node)
        return;
    count_node(usage, pod->node, -1);
    pod->node->workloads += (size_t)(sign * !pod->life->stays_with_node);
    VECTOR_EACH (request, &pod->requests)
        amounts_add(&pod->node->requested, request->name, sign * request->value);
    count_node(usage, pod->node, 1);
}

static void take_out(struct usage *usage, struct used_by_pod *pod)
{
    count_pod(usage, pod, -1);
    amounts_free(&pod->requests);
    *pod = (struct used_by_pod){0};
}

void usage_see_pod(struct usage *usage, const struct life *life, struct text json, nanoseconds time)
{
    advance(usage, time);
    while (usage->pods.count <= life->index)
        VECTOR_PUSH(&usage->pods, (struct used_by_pod){0});
    /* A tape may show a pod's successor, and never its deletion. */
    if (life->events == 1 && life->predecessor)
        take_out(usage, &usage->pods.items[life->predecessor->index]);
    struct used_by_pod *pod = &usage->pods.items[life->index];
    take_out(usage, pod);
    pod->life = life;
    pod->is_waiting = !life->node && pod_end_start(life->end) == NEVER;
    if (life->node && life->end.finished == NEVER && life->end.gone == NEVER) {
        pod->node = node_named(usage, text_of(life->node->name));
        pod->requests = pod_requests(json);
    }
    VECTOR_EACH (request, &pod->requests) {
        struct map_entry *slot = fill_slot(usage, request->name);
        request->name = slot->key;
        ((struct fill *)slot->value)->is_requested |= request->value > 0;
    }
    count_pod(usage, pod, 1);
}

static void free_node(void *node)
{
    amounts_free(&((struct used_node *)node)->requested);
    amounts_free(&((struct used_node *)node)->allocatable);
    free(node);
}

void usage_free(struct usage *usage)
{
    VECTOR_EACH (pod, &usage->pods)
        amounts_free(&pod->requests);
    free(usage->pods.items);
    map_clear(&usage->nodes, free_node);
    map_clear(&usage->fills, free);
}
