#include "tools/reference/victims.h"

static int64_t rank(struct text pod)
{
    return json_get_integer(pod, "spec.priority", 0);
}

static int compare_highest_first(const void *left, const void *right)
{
    int64_t a = rank(*(const struct text *)left), b = rank(*(const struct text *)right);
    return (a < b) - (a > b);
}

/* Takes all lesser pods off the node, and then spares each that the pod can do without. Returns
 * whether the pod then fits. */
static bool make_way(struct cluster cluster, struct text pod, struct text node,
                     const struct map *residents, const struct map *evicted, victim_list *victims)
{
    struct map absent = {0};
    victim_list lesser = {0};
    MAP_EACH (entry, residents) {
        struct text other = text_of(entry->value);
        bool is_leaving =
            map_get(evicted, entry->key) || json_get(other, "metadata.deletionTimestamp").size;
        bool is_lesser =
            json_get(other, "spec.nodeName").size &&
            (rank(other) < rank(pod) || subject_has(cluster.subject, EVICT_ANY_PRIORITY));
        if (is_leaving || is_lesser)
            map_put(&absent, entry->key, entry);
        if (is_lesser && !is_leaving)
            VECTOR_PUSH(&lesser, other);
    }
    cluster.absent = &absent;
    bool fits = absent.count && filters_room_after(&cluster, pod, node) >= 0;
    VECTOR_SORT(&lesser, compare_highest_first);
    for (size_t i = 0; fits && i < lesser.count; i++) {
        struct text uid = json_get_word(lesser.items[i], "metadata.uid");
        void *mark = map_remove(&absent, uid);
        if (subject_has(cluster.subject, EVICT_TOO_MANY) ||
            filters_room_after(&cluster, pod, node) < 0) {
            map_put(&absent, uid, mark);
            VECTOR_PUSH(victims, lesser.items[i]);
        }
    }
    free(lesser.items);
    map_clear(&absent, NULL);
    return fits;
}

victim_list victims_choose(const struct cluster *cluster, struct text pod,
                           const struct map *evicted)
{
    victim_list best = {0};
    if (text_is(json_get_word(pod, "spec.preemptionPolicy"), "Never") &&
        !subject_has(cluster->subject, IGNORE_PREEMPTION_POLICY))
        return best;
    size_t fewest = SIZE_MAX;
    MAP_EACH (entry, cluster->nodes) {
        const struct map *residents = map_get(cluster->pods, entry->key);
        victim_list victims = {0};
        if (residents &&
            make_way(*cluster, pod, text_of(entry->value), residents, evicted, &victims) &&
            victims.count < fewest) {
            free(best.items);
            best = victims;
            fewest = victims.count;
        } else {
            free(victims.items);
        }
    }
    return best;
}
