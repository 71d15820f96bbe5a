/* A small, correct scheduler, with a switch for each bug that the scheduler suite looks for.
 *
 * It keeps the rules of filters.h, preempts, asks an extender, and marks claims that wait for a
 * node. One pod at a time is filtered; binds go on side by side. For each node it keeps every pod
 * that is on it or is being bound to it, and that outlives the node object. */
#include "common/base/outcome.h"
#include "common/json/write.h"
#include "common/kube/names.h"
#include "common/kube/pod.h"
#include "tools/reference/mirror.h"
#include "tools/reference/victims.h"

#include <stdio.h>

#define SELECTED_NODE "volume.kubernetes.io/selected-node"
#define ASSUMED_LIFE (3 * SECOND)

enum phase { QUEUED, PARKED, TRYING, PLACED };

struct pod {
    char *key, *uid;
    enum phase phase;
    char *node; /* the one that it is counted against, or NULL */
    nanoseconds due, bound_at;
    int failures;
};

struct scheduler {
    struct subject subject;
    struct api_client *extender;
    struct kubeconfig extender_address;
    struct mirror pod_mirror, node_mirror, claim_mirror, class_mirror, volume_mirror,
        namespace_mirror;
    struct map pods;          /* by key */
    struct map node_pods;     /* by node, to maps from UID to the pod's JSON */
    struct map deleted_nodes; /* for KEEP_DELETED_NODE */
    struct map evicted;       /* a set of the UIDs of its victims that are not yet gone */
    bool is_filtering;
    struct timer turn, retry;
};

/* One try at one pod. The pod may be gone or replaced by the time an answer comes. */
struct attempt {
    struct scheduler *scheduler;
    char *key, *uid, *node;
    char *claim; /* its JSON when the try began, if it must be marked */
    bool blocks_queue;
};

static bool has(const struct scheduler *self, int bug)
{
    return subject_has(&self->subject, bug);
}

static void wake(void *context)
{
    struct scheduler *self = context;
    timer_after(self->subject.clock, &self->turn, 0);
}

static void unpark_all(struct scheduler *self)
{
    MAP_EACH (entry, &self->pods) {
        struct pod *pod = entry->value;
        if (pod->phase == PARKED)
            pod->phase = QUEUED;
    }
    wake(self);
}

/* The pods of each node */

static struct map *pods_on(struct scheduler *self, const char *node)
{
    struct map_entry *slot = map_slot(&self->node_pods, text_of(node));
    if (!slot->value)
        slot->value = NEW(struct map);
    return slot->value;
}

static void release(struct scheduler *self, struct pod *pod)
{
    if (!pod->node)
        return;
    if (has(self, CRASH_ON_DELETED_NODE) && !mirror_get(&self->node_mirror, pod->node).size)
        abort();
    free(map_remove(pods_on(self, pod->node), text_of(pod->uid)));
    string_replace(&pod->node, NULL);
    unpark_all(self);
}

/* To the pods that are waiting. */
static bool looks_the_same(struct text before, struct text after)
{
    static const char *const paths[] = {"spec", "metadata.labels", "metadata.deletionTimestamp"};
    ARRAY_EACH (path, paths)
        if (!text_equal(json_get(before, *path), json_get(after, *path)))
            return false;
    return true;
}

static void reserve(struct scheduler *self, struct pod *pod, const char *node, struct text json)
{
    if (!string_equal(pod->node, node))
        release(self, pod);
    string_replace(&pod->node, string_copy(node));
    AUTO_FREE char *before = map_put(pods_on(self, node), text_of(pod->uid), text_copy(json));
    if (!before || !looks_the_same(text_of(before), json))
        unpark_all(self);
}

/* Following the cluster */

static void forget_pod(struct scheduler *self, struct pod *pod)
{
    release(self, pod);
    map_remove(&self->pods, text_of(pod->key));
    map_remove(&self->evicted, text_of(pod->uid));
    free(pod->key);
    free(pod->uid);
    free(pod);
}

static void exit_if(bool has_bug, const char *key, struct text was, struct text is)
{
    if (has_bug && was.size && is.size && !text_equal(was, is)) {
        fprintf(stderr, "pod %s is on another node than before; the cache is corrupted\n", key);
        exit(1);
    }
}

static void on_pod(void *context, const char *key, struct text before, struct text after)
{
    struct scheduler *self = context;
    struct pod *pod = map_get(&self->pods, text_of(key));
    AUTO_FREE char *uid = json_get_string(after, "metadata.uid");
    AUTO_FREE char *node = json_get_string(after, "spec.nodeName");
    exit_if(has(self, EXIT_ON_MOVED_POD), key, json_get_word(before, "spec.nodeName"),
            text_of(node));
    exit_if(has(self, TRUST_ASSUMED_NODE) && pod && pod->phase == TRYING, key,
            text_of(pod ? pod->node : NULL), text_of(node));
    bool is_replaced = pod && after.size && !string_equal(pod->uid, uid);
    if (is_replaced && has(self, IGNORE_UID)) {
        string_replace(&pod->uid, string_copy(uid));
    } else if (pod && (is_replaced || !after.size)) {
        forget_pod(self, pod);
        pod = NULL;
    }
    if (!after.size)
        return;
    if (!pod) {
        pod = NEW(struct pod);
        *pod = (struct pod){string_copy(key), string_copy(uid), QUEUED,
                            .due = self->subject.clock->now};
        map_put(&self->pods, text_of(key), pod);
    }
    if (*node) {
        pod->phase = PLACED;
        pod->bound_at = 0;
        reserve(self, pod, node, after);
    } else if (pod->phase == TRYING && has(self, ASSUME_TWICE)) {
        string_replace(&pod->node, NULL);
        pod->phase = QUEUED;
    } else if (pod->phase == PARKED && !looks_the_same(before, after)) {
        pod->phase = QUEUED;
    }
    wake(self);
}

static void on_node(void *context, const char *name, struct text before, struct text after)
{
    struct scheduler *self = context;
    if (!after.size && has(self, FORGET_PODS_OF_DELETED_NODE))
        map_clear(pods_on(self, name), free);
    if (!after.size && has(self, KEEP_DELETED_NODE) && pods_on(self, name)->count)
        free(map_put(&self->deleted_nodes, text_of(name), text_copy(before)));
    unpark_all(self);
}

static void on_other(void *self, UNUSED const char *key, UNUSED struct text before,
                     UNUSED struct text after)
{
    unpark_all(self);
}

/* Choosing a node */

static struct cluster cluster_of(const struct scheduler *self)
{
    return (struct cluster){&self->subject,
                            &self->node_mirror.objects,
                            &self->node_pods,
                            &self->claim_mirror.objects,
                            &self->volume_mirror.objects,
                            &self->namespace_mirror.objects,
                            NULL};
}

static const struct map_entry *choose_node(struct scheduler *self, struct text pod)
{
    const struct map *sources[] = {&self->node_mirror.objects, &self->deleted_nodes};
    const struct map_entry *best = NULL;
    quantity most = -1;
    struct cluster cluster = cluster_of(self);
    ARRAY_EACH (nodes, sources) {
        MAP_EACH (entry, *nodes) {
            struct text node = text_of(entry->value);
            quantity room = filters_room_after(&cluster, pod, node);
            if (room > most) {
                most = room;
                best = entry;
            }
        }
    }
    return best;
}

/* Placing a pod: ask the extender, mark the claim, bind. */

static char *path_of(const char *key, const char *plural, const char *suffix)
{
    struct text name = text_of(key), namespace = text_cut(&name, '/');
    return string_format("/api/v1/namespaces/%.*s/%s/%s%s", TEXT_ARG(namespace), plural, name.data,
                         suffix);
}

/* NULL unless the attempt still stands. */
static struct pod *pod_of(const struct attempt *attempt)
{
    struct pod *pod = map_get(&attempt->scheduler->pods, text_of(attempt->key));
    bool stands = pod && string_equal(pod->uid, attempt->uid) && pod->phase == TRYING;
    return stands && string_equal(pod->node, attempt->node) ? pod : NULL;
}

static void unblock_queue(struct attempt *attempt)
{
    if (attempt->blocks_queue)
        attempt->scheduler->is_filtering = attempt->blocks_queue = false;
    wake(attempt->scheduler);
}

static void end_attempt(struct attempt *attempt)
{
    unblock_queue(attempt);
    free(attempt->key);
    free(attempt->uid);
    free(attempt->node);
    free(attempt->claim);
    free(attempt);
}

/* `then` is QUEUED to try again after a while, or PARKED to wait for the cluster to change. */
static void give_up(struct attempt *attempt, enum phase then)
{
    struct scheduler *self = attempt->scheduler;
    struct pod *pod = pod_of(attempt), *twin = map_get(&self->pods, text_of(attempt->key));
    if (twin && has(self, ASSUME_TWICE))
        release(self, twin);
    if (pod) {
        release(self, pod);
        pod->phase = then;
        if (!has(self, RETRY_FIRST))
            pod->due = self->subject.clock->now +
                       subject_backoff(pod->failures++, 100 * MILLISECOND, 5 * SECOND);
    }
    end_attempt(attempt);
}

static void succeed(struct attempt *attempt)
{
    struct pod *pod = pod_of(attempt);
    if (pod) {
        pod->phase = PLACED;
        pod->bound_at = attempt->scheduler->subject.clock->now;
    }
    end_attempt(attempt);
}

/* A bind that seemed to fail may have happened. Its room stays taken until that is known. */
static void on_checked(void *context, const struct api_answer *answer)
{
    struct attempt *attempt = context;
    if (text_is(json_get_word(answer->body, "spec.nodeName"), attempt->node))
        succeed(attempt);
    else
        give_up(attempt, QUEUED);
}

static void on_bound(void *context, const struct api_answer *answer)
{
    struct attempt *attempt = context;
    struct scheduler *self = attempt->scheduler;
    struct pod *pod = pod_of(attempt);
    AUTO_FREE char *path = path_of(attempt->key, "pods", "");
    if (!answer->problem) {
        succeed(attempt);
    } else if (pod && has(self, KEEP_RESERVATION)) {
        string_replace(&pod->node, NULL);
        pod->phase = QUEUED;
        pod->due = self->subject.clock->now + SECOND;
        end_attempt(attempt);
    } else {
        api_send(self->subject.client, "GET", path, NO_TEXT, on_checked, attempt);
    }
}

static void bind_pod(struct attempt *attempt)
{
    AUTO_FREE char *path = path_of(attempt->key, "pods", "/binding");
    subject_send(
        attempt->scheduler->subject.client, "POST", path, on_bound, attempt,
        "{'apiVersion':'v1','kind':'Binding','metadata':{'name':%s,'uid':%s},'target':{'name':%s}}",
        strchr(attempt->key, '/') + 1, attempt->uid, attempt->node);
    if (!has(attempt->scheduler, RETRY_FIRST))
        unblock_queue(attempt);
}

static void on_claim_marked(void *attempt, const struct api_answer *answer)
{
    if (!answer->problem)
        bind_pod(attempt);
    else if (has(((struct attempt *)attempt)->scheduler, DROP_AFTER_CLAIM_ERROR))
        end_attempt(attempt);
    else
        give_up(attempt, QUEUED);
}

static void mark_claim(struct attempt *attempt)
{
    if (!attempt->claim) {
        bind_pod(attempt);
        return;
    }
    AUTO_FREE char *key = name_key_of(text_of(attempt->claim));
    AUTO_FREE char *path = path_of(key, "persistentvolumeclaims", "");
    subject_send(attempt->scheduler->subject.client, "PATCH", path, on_claim_marked, attempt,
                 "{'metadata':{'resourceVersion':%.*s,'annotations':{'" SELECTED_NODE "':%s}}}",
                 TEXT_ARG(json_get(text_of(attempt->claim), "metadata.resourceVersion")),
                 attempt->node);
}

static void on_filtered(void *attempt, const struct api_answer *answer)
{
    if (answer->problem || json_is_empty(json_get(answer->body, "NodeNames")) || !pod_of(attempt))
        give_up(attempt, QUEUED);
    else
        mark_claim(attempt);
}

/* The first claim that waits for a node to be chosen, which the caller frees; or NULL. */
static char *waiting_claim(const struct scheduler *self, struct text pod)
{
    JSON_ELEMENTS (volume, json_get(pod, "spec.volumes")) {
        AUTO_FREE char *key =
            string_format("%.*s/%.*s", TEXT_ARG(json_get_word(pod, "metadata.namespace")),
                          TEXT_ARG(json_get_word(volume.value, "persistentVolumeClaim.claimName")));
        struct text claim = mirror_get(&self->claim_mirror, key);
        AUTO_FREE char *class = json_get_string(claim, "spec.storageClassName");
        if (!json_get(claim, "spec.volumeName").size &&
            text_is(json_get_word(mirror_get(&self->class_mirror, class), "volumeBindingMode"),
                    "WaitForFirstConsumer"))
            return text_copy(claim);
    }
    return NULL;
}

static void on_marked(void *context, const struct api_answer *answer)
{
    struct scheduler *self = context;
    if (answer->problem)
        timer_after(self->subject.clock, &self->retry, SECOND);
}

static void refuse(struct scheduler *self, struct pod *pod, struct text json)
{
    pod->phase = PARKED;
    AUTO_FREE char *path = path_of(pod->key, "pods", "/status");
    if (!json_find(json_get(json, "status.conditions"), "reason", "Unschedulable").size)
        subject_send(
            self->subject.client, "PATCH", path, on_marked, self,
            "{'metadata':{'resourceVersion':%.*s},'status':{'conditions':[{'type':'PodScheduled',"
            "'status':'False','reason':'Unschedulable','message':'no node has room'}]}}",
            TEXT_ARG(json_get(json, "metadata.resourceVersion")));
}

static void on_evicted(void *context, const struct api_answer *answer)
{
    struct attempt *attempt = context;
    if (answer->problem && map_remove(&attempt->scheduler->evicted, text_of(attempt->uid)))
        timer_after(attempt->scheduler->subject.clock, &attempt->scheduler->retry, SECOND);
    end_attempt(attempt);
}

static void retry(void *self)
{
    unpark_all(self);
}

/* The pod is tried again when its victims are gone. */
static void preempt(struct scheduler *self, struct text pod)
{
    struct cluster cluster = cluster_of(self);
    victim_list victims = victims_choose(&cluster, pod, &self->evicted);
    VECTOR_EACH (victim, &victims) {
        struct attempt *attempt = NEW(struct attempt);
        *attempt = (struct attempt){self, name_key_of(*victim),
                                    .uid = json_get_string(*victim, "metadata.uid")};
        map_put(&self->evicted, text_of(attempt->uid), self);
        AUTO_FREE char *path = path_of(attempt->key, "pods", "");
        subject_send(self->subject.client, "DELETE", path, on_evicted, attempt,
                     "{'preconditions':{'uid':%s}}", attempt->uid);
    }
    free(victims.items);
}

static void try_pod(struct scheduler *self, struct pod *pod)
{
    struct text json = mirror_get(&self->pod_mirror, pod->key);
    if ((!text_is(pod_scheduler(json), "default-scheduler") && !has(self, IGNORE_SCHEDULER_NAME)) ||
        json_get(json, "metadata.deletionTimestamp").size ||
        (!json_is_empty(json_get(json, "spec.schedulingGates")) && !has(self, IGNORE_GATES))) {
        pod->phase = PARKED;
        return;
    }
    const struct map_entry *node = choose_node(self, json);
    if (!node) {
        refuse(self, pod, json);
        preempt(self, json);
        return;
    }
    pod->phase = TRYING;
    reserve(self, pod, node->key.data, json);
    struct attempt *attempt = NEW(struct attempt);
    *attempt = (struct attempt){self,
                                string_copy(pod->key),
                                string_copy(pod->uid),
                                text_copy(node->key),
                                waiting_claim(self, json),
                                self->is_filtering = true};
    if (self->extender)
        subject_send(self->extender, "POST", "/filter", on_filtered, attempt,
                     "{'Pod':%.*s,'NodeNames':[%s]}", TEXT_ARG(json), attempt->node);
    else
        mark_claim(attempt);
}

/* It can do without what only some pods need. */
static bool has_listed(const struct scheduler *self)
{
    const struct mirror *others[] = {&self->claim_mirror, &self->volume_mirror,
                                     &self->namespace_mirror};
    ARRAY_EACH (other, others)
        if (!(*other)->has_listed && !(*other)->has_failed)
            return false;
    return self->pod_mirror.has_listed && self->node_mirror.has_listed;
}

static void take_turn(void *context)
{
    struct scheduler *self = context;
    struct clock *clock = self->subject.clock;
    if (self->is_filtering || !has_listed(self))
        return;
    struct pod *next = NULL;
    MAP_EACH (entry, &self->pods) {
        struct pod *pod = entry->value;
        if (has(self, EXPIRE_ASSUMED) && pod->bound_at && clock->now - pod->bound_at > ASSUMED_LIFE)
            release(self, pod);
        if (pod->phase == QUEUED && (!next || pod->due < next->due))
            next = pod;
    }
    if (next && next->due <= clock->now) {
        try_pod(self, next);
        wake(self);
    } else if (next) {
        timer_at(clock, &self->turn, next->due);
    }
}

static void connect_extender(struct scheduler *self)
{
    struct error error;
    if (kubeconfig_set_server(&self->extender_address, self->subject.extender, &error))
        self->extender = api_client_new(self->subject.loop, &self->extender_address,
                                        "reference-scheduler", &error);
    if (!self->extender) {
        fprintf(stderr, "reference-scheduler: --extender: %s\n", error.message);
        exit(OUTCOME_BAD_INPUT);
    }
}

int main(UNUSED int count, char **words)
{
    static struct scheduler self;
    static const struct option options[] = {
        {"extender", 0, "URL", option_string, offsetof(struct subject, extender),
         "ask this before each bind"},
        {0},
    };
    subject_start(&self.subject, "reference-scheduler", options, scheduler_bugs, words);
    if (self.subject.extender)
        connect_extender(&self);
    self.turn = (struct timer){.fire = take_turn, .context = &self};
    self.retry = (struct timer){.fire = retry, .context = &self};
    self.pod_mirror =
        (struct mirror){on_pod, wake, &self, .misses_deletions = has(&self, MISS_DELETIONS)};
    self.node_mirror = (struct mirror){on_node, wake, .context = &self};
    self.claim_mirror = (struct mirror){on_other, wake, .context = &self};
    self.volume_mirror = self.namespace_mirror = self.claim_mirror;
    struct api_client *client = self.subject.client;
    mirror_start(&self.class_mirror, client, "/apis/storage.k8s.io/v1/storageclasses");
    mirror_start(&self.claim_mirror, client, "/api/v1/persistentvolumeclaims");
    mirror_start(&self.volume_mirror, client, "/api/v1/persistentvolumes");
    mirror_start(&self.namespace_mirror, client, "/api/v1/namespaces");
    mirror_start(&self.node_mirror, client, "/api/v1/nodes");
    mirror_start(
        &self.pod_mirror, client,
        "/api/v1/pods?fieldSelector=status.phase%21%3DSucceeded%2Cstatus.phase%21%3DFailed");
    if (has(&self, PIN_LISTS))
        reflector_pin_lists(self.pod_mirror.reflector);
    subject_run(&self.subject);
}
