#include "replay/roles/scheduler_withholder.h"

#include "checks/scheduler/placement.h"
#include "common/json/write.h"
#include "common/kube/pod.h"

/* A pod that the subject is to place. Times of binds are negative until they happen. */
struct withheld_pod {
    char *key, *uid;
    char *pending_status; /* the last from before the recording bound it */
    nanoseconds offset, recorded_bind;
    nanoseconds arrived, bound;
    bool is_gone;
};

struct scheduling {
    struct withholder withholder;
    struct fakeapi *api;
    const char *scheduler_name;
    nanoseconds began;
    VECTOR(struct withheld_pod *) pods;
    struct map current; /* by key; NULL for a pod that is not withheld */
};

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

static struct withheld_pod *withhold_pod(struct scheduling *self, const struct play *play)
{
    struct text pod = buffer_text(&play->json), uid = json_get_word(pod, "metadata.uid");
    struct withheld_pod *withheld = map_get(&self->current, text_of(play->key));
    if (withheld && text_is(uid, withheld->uid))
        return withheld;
    if (withheld)
        withheld->is_gone = true;
    map_remove(&self->current, text_of(play->key));
    if (play->type == CHANGE_DELETED || json_get_word(pod, "spec.nodeName").size ||
        !text_is(pod_scheduler(pod), self->scheduler_name))
        return NULL;
    withheld = NEW(struct withheld_pod);
    *withheld = (struct withheld_pod){string_copy(play->key),
                                      text_copy(uid),
                                      NULL,
                                      play->offset,
                                      -1,
                                      fakeapi_clock(self->api)->now,
                                      -1,
                                      false};
    VECTOR_PUSH(&self->pods, withheld);
    map_put(&self->current, text_of(play->key), withheld);
    return withheld;
}

/* What was decided before the run starts is history, and not the subject's to decide. */
static void release_pod(struct scheduling *self, struct withheld_pod *withheld)
{
    map_remove(&self->current, text_of(withheld->key));
    withheld->is_gone = true;
    withheld->arrived = NEVER;
}

static bool filter(struct withholder *withholder, struct play *play)
{
    struct scheduling *self = (struct scheduling *)withholder;
    if (play_is_lock_of(play, "kube-scheduler") || play_is_lock_of(play, self->scheduler_name))
        return false;
    struct withheld_pod *withheld =
        string_equal(collection_name(play->collection), "pods") ? withhold_pod(self, play) : NULL;
    if (!withheld)
        return true;
    bool was_bound = json_get_word(buffer_text(&play->json), "spec.nodeName").size;
    if (!play->offset && !play->is_repeat && (was_bound || play->type == CHANGE_DELETED)) {
        release_pod(self, withheld);
        return true;
    }
    if (was_bound && withheld->recorded_bind < 0)
        withheld->recorded_bind = play->offset;
    withheld->is_gone = play->type == CHANGE_DELETED;
    withhold_decision(&play->json);
    if (!was_bound) {
        string_replace(&withheld->pending_status,
                       text_copy(json_get(buffer_text(&play->json), "status")));
    } else if (withheld->bound < 0) {
        /* What a kubelet said waits until the pod has one. */
        json_edit(&play->json, "status", text_of(withheld->pending_status));
        play->is_deferred = !withheld->is_gone;
    }
    if (withheld->is_gone)
        map_remove(&self->current, text_of(play->key));
    return true;
}

static void on_change(void *context, const struct change *change, const struct request *request)
{
    struct scheduling *self = context;
    struct withheld_pod *withheld =
        placement_is_bind(request) ? map_get(&self->current, text_of(change->object->key)) : NULL;
    if (withheld && withheld->bound < 0)
        withheld->bound = change->time;
}

static void begin(struct withholder *withholder)
{
    struct scheduling *self = (struct scheduling *)withholder;
    self->began = fakeapi_clock(self->api)->now;
}

struct tally {
    VECTOR(nanoseconds) waits;
    int left;
};

static int compare_times(const void *left, const void *right)
{
    nanoseconds a = *(const nanoseconds *)left, b = *(const nanoseconds *)right;
    return (a > b) - (a < b);
}

static void count(struct tally *tally, nanoseconds arrived, nanoseconds bound, bool is_gone)
{
    if (bound >= 0)
        VECTOR_PUSH(&tally->waits, MAX(bound - arrived, 0));
    else
        tally->left += !is_gone;
}

static void write_tally(struct tally *tally, const char *who, struct buffer *lines,
                        struct buffer *json)
{
    size_t bound = tally->waits.count;
    VECTOR_SORT(&tally->waits, compare_times);
    buffer_printf(lines, "  %-10s %10zu %10d", who, bound, tally->left);
    json_comma(json);
    json_write(json, "%s:{'bound':%lld,'left':%d", who, (long long)bound, tally->left);
    if (bound) {
        nanoseconds median = tally->waits.items[(bound - 1) / 2],
                    longest = tally->waits.items[bound - 1];
        buffer_printf(lines, "   median %s, longest %s", duration_format(median).text,
                      duration_format(longest).text);
        json_write(json, ",'medianSeconds':%f,'longestSeconds':%f", time_seconds(median),
                   time_seconds(longest));
    }
    buffer_put(lines, '\n');
    buffer_put(json, '}');
    free(tally->waits.items);
}

static void summarise(struct withholder *withholder, struct buffer *lines, struct buffer *json)
{
    struct scheduling *self = (struct scheduling *)withholder;
    struct tally subject = {0}, recording = {0};
    VECTOR_EACH (each, &self->pods) {
        const struct withheld_pod *withheld = *each;
        if (withheld->arrived == NEVER)
            continue;
        count(&subject, MAX(withheld->arrived, self->began), withheld->bound, withheld->is_gone);
        count(&recording, withheld->offset, withheld->recorded_bind, withheld->is_gone);
    }
    buffer_printf(lines, "  %-10s %10s %10s   %s\n", "", "pods bound", "pods left", "time to bind");
    buffer_put(json, '{');
    write_tally(&subject, "subject", lines, json);
    write_tally(&recording, "recording", lines, json);
    buffer_put(json, '}');
}

static void free_scheduling(struct withholder *withholder)
{
    struct scheduling *self = (struct scheduling *)withholder;
    fakeapi_ignore(self->api, self);
    VECTOR_EACH (withheld, &self->pods) {
        free((*withheld)->key);
        free((*withheld)->uid);
        free((*withheld)->pending_status);
        free(*withheld);
    }
    free(self->pods.items);
    map_clear(&self->current, NULL);
    free(self);
}

struct withholder *scheduler_withholder_new(struct fakeapi *api, struct withholding_options options)
{
    static const struct observer observer = {.on_change = on_change};
    struct scheduling *self = NEW(struct scheduling);
    *self = (struct scheduling){
        {filter, begin, summarise, free_scheduling}, api, options.scheduler_name, .began = 0};
    fakeapi_observe(api, &observer, self);
    return &self->withholder;
}
