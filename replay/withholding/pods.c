#include "replay/withholding/pods.h"

#include "common/json/write.h"
#include "common/kube/pod.h"
#include "replay/withholding/ends.h"

static struct played_pod *pod_of(const struct withholding *self, const struct life *life)
{
    return life ? self->pods[life->index] : NULL;
}

static struct pod_name *name_of(struct withholding *self, const char *key)
{
    struct map_entry *slot = map_slot(&self->names, text_of(key));
    if (!slot->value) {
        struct pod_name *made = NEW(struct pod_name);
        made->key = slot->key.data;
        slot->value = made;
    }
    return slot->value;
}

/* Arriving */

static void make_live(struct played_pod *pod, struct text json)
{
    const struct life *life = pod->life;
    pod->stage = STAGE_LIVE;
    pod->name->live = pod;
    pod->arrived = MAX(player_now(pod->withholding->player), life->arrived);
    if (pod->is_withheld) {
        ends_plan_waiting(pod);
    } else if (pod->is_managed) {
        claims_use(pod->withholding->claims, json, &pod->claims);
        ends_plan_placed(pod, json, text_of(life->node->name), life->bound);
    }
}

/* Lets in the next pod that waits for the name. */
static void on_gone(struct played_pod *gone)
{
    struct withholding *self = gone->withholding;
    struct played_pod *next = pod_of(self, gone->life->successor);
    while (next && next->stage == STAGE_GONE)
        next = pod_of(self, next->life->successor);
    if (!next || next->stage != STAGE_HELD)
        return;
    AUTO_FREE char *json = next->held;
    next->held = NULL;
    make_live(next, text_of(json));
    struct play play = {CHANGE_ADDED, self->collection, next->name->key, .is_repeat = true};
    applier_play(player_applier(self->player), play, text_of(json));
}

/* Only a pod that runs keeps its name, and only from one that the subject is to place. A fault may
 * have deleted it. */
static void arrive(struct played_pod *pod, const struct play *play)
{
    struct played_pod *live = pod->name->live;
    if (live && play->current && live->is_managed && pod->is_withheld &&
        (!live->is_withheld || live->bound != NEVER)) {
        pod->stage = STAGE_HELD;
        return;
    }
    if (live)
        ends_remove(live);
    string_replace(&pod->held, NULL);
    make_live(pod, buffer_text(&play->json));
}

/* The pod that a recorded event is of. NULL if the first reading did not have it. */
static struct played_pod *follow_tape(struct withholding *self, struct pod_name *name,
                                      const struct play *play)
{
    struct played_pod *pod = name->recorded;
    if (!pod || pod->events == pod->life->events) {
        pod = pod_of(self, pod ? pod->life->successor : lives_first(&self->lives, name->key));
        if (!pod || play->type == CHANGE_DELETED)
            return NULL;
        name->recorded = pod;
        pod->name = name;
    }
    if (pod->stage == STAGE_TO_COME || (pod->stage == STAGE_HELD && !play->current))
        arrive(pod, play);
    pod->events++;
    return pod;
}

/* A held pod has come to its recorded end. If it replaced one that this run has spared, that one
 * has been running in its place. */
static void outlive_held(struct played_pod *held)
{
    struct played_pod *live = held->name->live;
    const struct life *life = held->life;
    if (live->life->ending == ENDING_OWN && !life->is_replica)
        return;
    held->stage = STAGE_GONE;
    string_replace(&held->held, NULL);
    if (life->ending == ENDING_OWN && pod_end_start(life->end) < pod_end_start(live->end))
        ends_plan_own(live, life->end);
}

/* Filtering */

static void withhold_decision(struct buffer *pod)
{
    AUTO_BUFFER kept = {0};
    buffer_put(&kept, '[');
    JSON_ELEMENTS (condition, json_get(buffer_text(pod), "status.conditions")) {
        /* The apiserver itself says that a pod is gated. */
        if (!text_is(json_get_word(condition.value, "type"), "PodScheduled") ||
            text_is(json_get_word(condition.value, "reason"), "SchedulingGated")) {
            json_comma(&kept);
            buffer_append(&kept, condition.value);
        }
    }
    buffer_put(&kept, ']');
    json_edit(pod, "status.conditions",
              json_is_empty(buffer_text(&kept)) ? NO_TEXT : buffer_text(&kept));
    json_edit(pod, "status.nominatedNodeName", NO_TEXT);
    json_edit(pod, "spec.nodeName", NO_TEXT);
}

static void withhold(struct played_pod *pod, struct play *play)
{
    bool was_bound = json_get_word(buffer_text(&play->json), "spec.nodeName").size;
    withhold_decision(&play->json);
    if (pod->stage == STAGE_LIVE && pod->bound == NEVER && !pod->withholding->has_no_subject)
        claims_use(pod->withholding->claims, buffer_text(&play->json), &pod->claims);
    if (!was_bound) {
        string_replace(&pod->pending_status,
                       text_copy(json_get(buffer_text(&play->json), "status")));
    } else if (pod->bound == NEVER) {
        /* What a kubelet said waits until the pod has one. */
        json_edit(&play->json, "status",
                  *pod->pending_status ? text_of(pod->pending_status) : NO_TEXT);
        play->is_deferred = pod->stage == STAGE_LIVE;
    }
}

static bool filter_managed(struct played_pod *pod, struct play *play)
{
    if (pod->stage != STAGE_HELD && pod->stage != STAGE_LIVE)
        return false;
    if (!play->is_repeat && pod->events > pod->life->lived_events) {
        if (pod->stage == STAGE_HELD)
            outlive_held(pod);
        return false;
    }
    if (pod->stage == STAGE_HELD)
        string_replace(&pod->held, text_copy(buffer_text(&play->json)));
    if (pod->is_withheld)
        withhold(pod, play);
    return pod->stage == STAGE_LIVE;
}

bool pods_filter(struct withholding *self, struct play *play)
{
    struct pod_name *name = map_get(&self->names, text_of(play->key));
    if (!name)
        return !play->is_repeat;
    struct played_pod *pod = play->is_repeat ? name->live : follow_tape(self, name, play);
    if (!pod)
        return !play->is_repeat && !name->live;
    if (pod->is_managed && !filter_managed(pod, play))
        return false;
    if (play->type == CHANGE_DELETED) {
        pod->stage = STAGE_GONE;
        name->live = NULL;
    }
    if (self->taken_over && text_in_list(text_of(pod->life->scheduler), self->taken_over) &&
        json_get(buffer_text(&play->json), "spec").size)
        json_edit_string(&play->json, "spec.schedulerName", self->scheduler_name);
    return true;
}

/* Following the subject */

/* Its life has no end, and no last event. */
static struct played_pod *add_stranger(struct withholding *self, struct pod_name *name,
                                       bool has_controller)
{
#define BLANK_LIFE                                                                                 \
    .bound = NEVER, .end = {NEVER, NEVER, NEVER, false}, .namespace_end = NEVER,                   \
    .events = SIZE_MAX, .lived_events = SIZE_MAX, .scheduler = ""
    static const struct life blanks[] = {{BLANK_LIFE}, {BLANK_LIFE, .has_controller = true}};
    struct played_pod *pod = NEW(struct played_pod);
    *pod = (struct played_pod){self,       &blanks[has_controller], name,
                               STAGE_LIVE, .bound = NEVER,          .end = NO_END};
    VECTOR_PUSH(&self->strangers, pod);
    name->live = pod;
    return pod;
}

static bool has_controller(const struct object *pod)
{
    JSON_ELEMENTS (owner, pod->owners)
        if (json_get_bool(owner.value, "controller"))
            return true;
    return false;
}

/* Each change that is not the tape's leaves a name. So a recorded pod without one is a bystander.
 */
static struct pod_name *name_of_changed(struct withholding *self, const struct change *change)
{
    const struct object *before = change->previous;
    size_t known = self->names.count;
    struct pod_name *name = name_of(self, change->object->key);
    if (self->names.count > known && before && before->is_verbatim)
        name->recorded = add_stranger(self, name, has_controller(before));
    return name;
}

static void observe_deletion(struct played_pod *pod, const struct change *change)
{
    const struct object *before = change->previous;
    bool is_gone = change->type == CHANGE_DELETED;
    if (!object_is_terminating(before))
        pod->ending = change->author == AUTHOR_SUBJECT && json_word(before->node).size &&
                              !pod_is_finished(before->json)
                          ? ENDING_PREEMPTION
                          : ENDING_OWN;
    pod->stage = is_gone ? STAGE_GONE : STAGE_ENDING;
    ends_plan_deleted(pod, is_gone ? 0 : pod_grace(change->object->json));
}

void pods_observe(struct withholding *self, const struct change *change)
{
    const struct object *before = change->previous, *after = change->object;
    struct pod_name *name = name_of_changed(self, change);
    struct played_pod *pod = name->live;
    if (change->author == AUTHOR_FAULT || !before) {
        /* If a fault makes a pod again, the recorded life starts again in that one. */
        if (pod && pod->is_withheld && pod->stage == STAGE_LIVE && !before &&
            !json_word(after->node).size) {
            pod->arrived = player_now(self->player);
            pod->bound = NEVER;
            ends_plan_waiting(pod);
        }
    } else if (change->type == CHANGE_DELETED) {
        if (pod)
            observe_deletion(pod, change);
    } else if (object_is_terminating(after) && !object_is_terminating(before)) {
        observe_deletion(pod ? pod : add_stranger(self, name, false), change);
    } else if (pod && pod->is_withheld && pod->bound == NEVER && json_word(after->node).size) {
        pod->bound = player_now(self->player);
        ends_plan_placed(pod, after->json, json_word(after->node), pod->bound);
    }
}

/* Setting up */

/* Unless the tape names another scheduler that has pods, it was the one that the subject replaces.
 */
static bool was_our_victim(const struct withholding *self, const struct life *life)
{
    struct text preemptor = text_of(life->preemptor);
    return life->ending == ENDING_PREEMPTION &&
           (withholding_replaces(self, preemptor) || !map_get(&self->lives.schedulers, preemptor));
}

static bool is_bystander(const struct withholding *self, const struct life *life)
{
    return !life->arrived && !life->has_waited && life->ending == ENDING_OWN &&
           life->lived_events == life->events && pod_end_start(life->end) == NEVER &&
           life->namespace_end == NEVER && !life->predecessor && !life->successor &&
           !text_in_list(text_of(life->scheduler), self->taken_over);
}

void pods_prepare(struct withholding *self)
{
    self->on_gone = on_gone;
    self->pods = memory_allocate(self->lives.pods.count * sizeof(struct played_pod *));
    VECTOR_EACH (each, &self->lives.pods) {
        struct life *life = *each;
        bool is_victim = was_our_victim(self, life);
        if (life->ending == ENDING_PREEMPTION && !is_victim)
            life->ending = ENDING_OWN;
        if (is_bystander(self, life)) {
            lives_forget(&self->lives, life);
            continue;
        }
        struct played_pod *pod = NEW(struct played_pod);
        *pod = (struct played_pod){self, life, .arrived = NEVER, .bound = NEVER, .end = NO_END};
        self->pods[life->index] = pod;
        /* An end that had begun when the tape first showed the pod is history. */
        pod->is_withheld = life->lived_events && life->has_waited &&
                           withholding_replaces(self, text_of(life->scheduler));
        pod->is_managed = pod->is_withheld || (life->lived_events && is_victim);
        name_of(self, life->key);
    }
}

void pods_free(struct withholding *self)
{
    for (size_t i = 0; self->pods && i < self->lives.pods.count; i++) {
        struct played_pod *pod = self->pods[i];
        if (!pod)
            continue;
        free(pod->pending_status);
        free(pod->held);
        free(pod->claims.items);
        free(pod);
    }
    VECTOR_EACH (stranger, &self->strangers)
        free(*stranger);
    free(self->strangers.items);
    free(self->pods);
    map_clear(&self->names, free);
}
