#include "replay/withholding/ends.h"

#include "common/kube/pod.h"
#include "fakeapi/resources/pods.h"

static const char *const disruptions[] = {[TROUBLE_CORDON] = "EvictionByEvictionAPI",
                                          [TROUBLE_TAINT] = "DeletionByTaintManager",
                                          [TROUBLE_ABSENCE] = "DeletionByPodGC"};

/* Appends the pod as it is at `time`. */
static void write_ending(const struct played_pod *pod, const struct object *current,
                         nanoseconds time, struct buffer *out)
{
    nanoseconds wall = clock_wall(fakeapi_clock(pod->withholding->api));
    AUTO_TREE *ending = tree_parse(current->json);
    if (pod->end.finished <= time)
        tree_set_string(ending, "status.phase", pod->end.has_failed ? "Failed" : "Succeeded");
    if (pod->end.deleted <= time && !object_is_terminating(current)) {
        bool needs_time = json_word(current->node).size && pod->end.finished > time;
        nanoseconds grace = needs_time && pod->end.gone > time ? pod_grace(current->json) : 0;
        tree_set_string(ending, "metadata.deletionTimestamp", time_format(wall + grace, 0).text);
        tree_set_integer(ending, "metadata.deletionGracePeriodSeconds", grace / SECOND);
        if (pod->disruption)
            pod_set_condition(ending, time_format(wall, 0).text,
                              tree_format("{'type':'DisruptionTarget','status':'True','reason':%s}",
                                          pod->disruption));
    }
    tree_print(out, ending);
}

static void remove_as(struct played_pod *pod, struct object *current, struct text last)
{
    struct withholding *self = pod->withholding;
    if (current)
        store_remove(fakeapi_store(self->api), current, last, AUTHOR_TAPE);
    player_set_timer(self->player, &pod->timer, NEVER);
    applier_forget(player_applier(self->player), self->collection, pod->name->key);
    claims_release(&pod->claims);
    pod->stage = STAGE_GONE;
    pod->name->live = NULL;
}

void ends_remove(struct played_pod *pod)
{
    remove_as(pod, store_get(pod->withholding->collection, pod->name->key), NO_TEXT);
}

static nanoseconds next_step(struct pod_end end, nanoseconds after)
{
    nanoseconds steps[] = {end.finished, end.deleted, end.gone}, next = NEVER;
    ARRAY_EACH (step, steps)
        if (*step > after)
            next = MIN(next, *step);
    return next;
}

static void take_step(void *context)
{
    struct played_pod *pod = context;
    struct withholding *self = pod->withholding;
    nanoseconds time = pod->timer.due;
    /* If a client has removed it, the name may be another pod's by now. */
    struct object *current =
        pod->stage == STAGE_GONE ? NULL : store_get(self->collection, pod->name->key);
    AUTO_BUFFER json = {0};
    if (current)
        write_ending(pod, current, time, &json);
    if (!current || pod->end.gone <= time) {
        remove_as(pod, current, buffer_text(&json));
        self->on_gone(pod);
        return;
    }
    pod->stage = STAGE_ENDING;
    if (!text_equal(buffer_text(&json), current->json))
        store_put(fakeapi_store(self->api), self->collection, buffer_text(&json), true,
                  AUTHOR_TAPE);
    if (pod->end.finished <= time)
        claims_release(&pod->claims);
    player_set_timer(self->player, &pod->timer, next_step(pod->end, time));
}

static void plan(struct played_pod *pod, struct pod_end end)
{
    pod->end = end;
    pod->timer.fire = take_step;
    pod->timer.context = pod;
    player_set_timer(pod->withholding->player, &pod->timer, MIN(pod_end_start(end), end.gone));
}

/* A replica does not end by itself. It is deleted when its controller no longer wants it. */
static bool is_wanted_for_a_time(const struct life *life)
{
    return life->is_replica && life->ending == ENDING_OWN &&
           life->end.deleted <= life->end.finished;
}

/* A pod that has work to do waits for as long as it takes. */
void ends_plan_waiting(struct played_pod *pod)
{
    const struct life *life = pod->life;
    pod->ending = ENDING_OWN;
    pod->disruption = NULL;
    if (!life->node || (pod->withholding->has_no_subject && life->ending != ENDING_PREEMPTION)) {
        plan(pod, life->end);
        return;
    }
    bool loses_its_place = life->stays_with_node && life->ending == ENDING_NODE;
    nanoseconds deleted = is_wanted_for_a_time(life) || loses_its_place ? life->end.deleted : NEVER;
    deleted = MIN(deleted, life->namespace_end);
    plan(pod, (struct pod_end){NEVER, deleted, deleted, false});
}

static nanoseconds shifted(nanoseconds time, nanoseconds by)
{
    return time == NEVER ? NEVER : time + by;
}

/* As far as the recording tells how it would end there. */
static struct pod_end recorded_end(const struct life *life, struct text json,
                                   const struct node_life *node, nanoseconds since)
{
    struct pod_end end = life->end;
    if (!life->node)
        return (struct pod_end){NEVER, end.deleted, shifted(end.deleted, pod_grace(json)), false};
    if (life->ending != ENDING_OWN)
        return life->ending == ENDING_NODE && node == life->node && since < pod_end_start(end)
                   ? end
                   : NO_END;
    nanoseconds late = is_wanted_for_a_time(life) ? 0 : since - life->bound;
    return (struct pod_end){shifted(end.finished, late), shifted(end.deleted, late),
                            shifted(end.gone, late), end.has_failed};
}

/* What the pod lived through on that same node in the recording, it lives through here. */
static struct strike find_strike(const struct played_pod *pod, struct text json,
                                 const struct node_life *node, nanoseconds since)
{
    const struct life *life = pod->life;
    nanoseconds horizon = player_length(pod->withholding->player);
    nanoseconds left = pod_end_start(life->end);
    struct strike strike = node_life_strike(node, json, since, horizon);
    if (node == life->node && strike.time >= life->bound && strike.time < left)
        return node_life_strike(node, json, left, horizon);
    return strike;
}

void ends_plan_placed(struct played_pod *pod, struct text json, struct text node, nanoseconds since)
{
    const struct node_life *place = map_get(&pod->withholding->lives.nodes, node);
    struct pod_end end = recorded_end(pod->life, json, place, since);
    struct strike strike =
        place ? find_strike(pod, json, place, since) : (struct strike){.time = NEVER};
    bool ends_as_recorded = pod_end_start(end) != NEVER;
    pod->ending = ends_as_recorded ? pod->life->ending : ENDING_OWN;
    if (pod->life->namespace_end < end.deleted) {
        end.deleted = pod->life->namespace_end;
        end.gone = MIN(end.gone, end.deleted + pod_grace(json));
    }
    if (strike.time < pod_end_start(end)) {
        end.deleted = strike.time;
        end.gone =
            MIN(end.gone, strike.time + (strike.kind == TROUBLE_ABSENCE ? 0 : pod_grace(json)));
        pod->ending = ENDING_NODE;
        pod->disruption = disruptions[strike.kind];
    } else if (pod->ending == ENDING_NODE) {
        pod->disruption =
            strike.time <= end.gone ? disruptions[strike.kind] : "TerminationByKubelet";
    }
    plan(pod, end);
}

void ends_plan_own(struct played_pod *pod, struct pod_end end)
{
    pod->ending = ENDING_OWN;
    pod->disruption = NULL;
    plan(pod, end);
}

void ends_plan_deleted(struct played_pod *pod, nanoseconds grace)
{
    nanoseconds now = player_now(pod->withholding->player);
    struct pod_end end = pod->is_managed ? pod->end : pod->life->end;
    end.deleted = MIN(end.deleted, now);
    end.gone = MIN(end.gone, now + grace);
    pod->is_managed = true;
    pod->disruption = NULL;
    plan(pod, end);
}
