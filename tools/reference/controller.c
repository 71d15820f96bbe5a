/* A small, correct controller for the fleets of examples/fleet. A fleet has numbered pods, and one
 * helper pod with a generated name. Its finalizer deletes them.
 *
 * Its watches only say which fleet to look at. A pass then reads the fleet and its pods from the
 * server, and makes at most one write, which names the version or the UID that it was decided on.
 */
#include "common/json/write.h"
#include "common/kube/names.h"
#include "tools/reference/controller_bugs.h"
#include "tools/reference/mirror.h"

#include <signal.h>

#define GROUP_PATH "/apis/example.com/v1"
#define FINALIZER "example.com/fleet"

/* With this section a program tells kubetape that its idle time may be skipped: it waits only in
 * epoll, and SIGURG makes it read the clock again. */
__attribute__((used, section(".kubetape.skip"))) static const char may_skip = 1;

static void wake_up(UNUSED int signal)
{
}

struct controller {
    struct subject subject;
    nanoseconds heartbeat, batch;
    int64_t passes;
    const char *colour;
    bool keeps_history;
    struct mirror fleets, pods;
    struct map known; /* by key, to fleets */
};

/* One name, whichever object has it. */
struct fleet {
    struct controller *controller;
    char *key, *namespace, *name;
    struct timer pass, beat;
    bool is_busy, is_stale, is_beat_due;
    int failures;

    char *json;      /* as this pass has read it */
    char *uid;       /* of the object that the following are about */
    bool has_helper; /* for REMEMBER_HELPER */
    bool is_working; /* for STATUS_FIRST */
    bool is_adopted; /* for FORGET_ON_RESTART */
    bool is_making_helper;
};

static bool has(const struct fleet *fleet, int bug)
{
    return subject_has(&fleet->controller->subject, bug);
}

static struct api_client *client_of(const struct fleet *fleet)
{
    return fleet->controller->subject.client;
}

static void look_after(struct fleet *fleet, nanoseconds delay)
{
    if (fleet->is_busy)
        fleet->is_stale = true;
    else
        timer_after(fleet->controller->subject.clock, &fleet->pass, delay);
}

static void end_pass(struct fleet *fleet, bool needs_another)
{
    bool again = needs_another || fleet->is_stale;
    fleet->is_busy = fleet->is_stale = false;
    if (again)
        look_after(fleet, needs_another ? 0 : fleet->controller->batch);
}

static void retry(struct fleet *fleet, int code)
{
    fleet->failures++;
    fleet->is_busy = fleet->is_stale = false;
    if (has(fleet, NO_RETRY) || (has(fleet, FEW_RETRIES) && fleet->failures > 3) ||
        (has(fleet, IGNORE_CONFLICTS) && code == 409))
        return;
    look_after(fleet, subject_backoff(fleet->failures, 10 * MILLISECOND, 5 * SECOND));
}

static void on_written(void *context, const struct api_answer *answer)
{
    struct fleet *fleet = context;
    fleet->has_helper |= fleet->is_making_helper && !answer->problem;
    fleet->is_making_helper = false;
    if (answer->problem) {
        retry(fleet, answer->code);
        return;
    }
    fleet->failures = 0;
    end_pass(fleet, true);
}

/* Writes */

/* The caller frees it. */
static char *own_path(const struct fleet *fleet, const char *subresource)
{
    return string_format(GROUP_PATH "/namespaces/%s/fleets/%s%s", fleet->namespace, fleet->name,
                         subresource);
}

static struct text field(const struct fleet *fleet, const char *path)
{
    return json_get(text_of(fleet->json), path);
}

static int64_t number(const struct fleet *fleet, const char *path)
{
    return json_get_integer(text_of(fleet->json), path, 0);
}

static void set_finalizer(struct fleet *fleet, bool is_wanted)
{
    AUTO_BUFFER list = {0};
    buffer_add(&list, is_wanted ? "\"" FINALIZER "\"" : "");
    JSON_ELEMENTS (other, field(fleet, "metadata.finalizers")) {
        if (!text_is(json_word(other.value), FINALIZER)) {
            buffer_separate(&list, ",");
            buffer_append(&list, other.value);
        }
    }
    AUTO_FREE char *path = own_path(fleet, "");
    subject_send(client_of(fleet), "PATCH", path, on_written, fleet,
                 "{'metadata':{'resourceVersion':%.*s,'finalizers':[%.*s]}}",
                 TEXT_ARG(field(fleet, "metadata.resourceVersion")), TEXT_ARG(buffer_text(&list)));
}

static void on_last_write(void *context, const struct api_answer *answer)
{
    struct fleet *fleet = context;
    if (answer->problem) {
        retry(fleet, answer->code);
        return;
    }
    fleet->is_beat_due = false;
    fleet->failures = 0;
    end_pass(fleet, fleet->is_working || has(fleet, REQUEUE_AT_ONCE));
}

static bool wants_pass(const struct fleet *fleet)
{
    return fleet->is_beat_due || has(fleet, COUNT_PASSES) ||
           number(fleet, "status.passes") < fleet->controller->passes;
}

static void write_status(struct fleet *fleet)
{
    AUTO_FREE char *path = own_path(fleet, "/status");
    subject_send(client_of(fleet), "PATCH", path, on_last_write, fleet,
                 "{'metadata':{'resourceVersion':%.*s},"
                 "'status':{'observedGeneration':%lld,'passes':%lld,'colour':%s}}",
                 TEXT_ARG(field(fleet, "metadata.resourceVersion")),
                 (long long)number(fleet, "metadata.generation"),
                 (long long)number(fleet, "status.passes") + wants_pass(fleet),
                 fleet->controller->colour);
}

/* The helper has the number -1. */
static void create_pod(struct fleet *fleet, int64_t index)
{
    AUTO_FREE char *path = string_format("/api/v1/namespaces/%s/pods", fleet->namespace);
    AUTO_FREE char *name = index < 0 ? string_format("%s-helper-", fleet->name)
                                     : string_format("%s-%lld", fleet->name, (long long)index);
    fleet->is_making_helper = index < 0;
    subject_send(client_of(fleet), "POST", path, on_written, fleet,
                 "{'apiVersion':'v1','kind':'Pod','metadata':{%s:%s,'labels':{'fleet':%s}},"
                 "'spec':{'containers':[{'name':'main','image':'pause'}]}}",
                 index < 0 ? "generateName" : "name", name, fleet->name);
}

static void delete_pod(struct fleet *fleet, struct text pod)
{
    AUTO_FREE char *path = string_format("/api/v1/namespaces/%s/pods/%.*s", fleet->namespace,
                                         TEXT_ARG(json_get_word(pod, "metadata.name")));
    struct text uid = has(fleet, DELETE_BY_NAME) ? TEXT("null") : json_get(pod, "metadata.uid");
    subject_send(client_of(fleet), "DELETE", path, on_written, fleet,
                 "{'preconditions':{'uid':%.*s}}", TEXT_ARG(uid));
}

/* Deciding */

static int64_t index_of(const struct fleet *fleet, struct text pod)
{
    int64_t index;
    struct text name = json_get_word(pod, "metadata.name");
    return text_to_integer(text_from(name, strlen(fleet->name) + 1), &index) ? index : -1;
}

static bool is_cached(const struct fleet *fleet, struct text pod)
{
    AUTO_FREE char *key = name_key_of(pod);
    return mirror_get(&fleet->controller->pods, key).size;
}

/* Gives whether it has made a write. */
static bool mend_pods(struct fleet *fleet, struct text pods, bool is_terminating)
{
    int64_t size = is_terminating ? 0 : number(fleet, "spec.size"), helpers = 0;
    JSON_ELEMENTS (pod, pods) {
        int64_t index = index_of(fleet, pod.value);
        helpers += index < 0;
        bool is_surplus = index < 0
                              ? is_terminating || (helpers > 1 && !has(fleet, REMEMBER_HELPER))
                              : index >= size;
        if (is_surplus && (!has(fleet, TRUST_POD_CACHE) || is_cached(fleet, pod.value))) {
            delete_pod(fleet, pod.value);
            return true;
        }
    }
    for (int64_t index = 0; index < size; index++) {
        AUTO_FREE char *name = string_format("%s-%lld", fleet->name, (long long)index);
        if (!json_find(pods, "metadata.name", name).size) {
            create_pod(fleet, index);
            return true;
        }
    }
    bool is_unsure = has(fleet, REMEMBER_HELPER) && fleet->failures && !fleet->has_helper;
    if (is_terminating || (helpers && !is_unsure))
        return false;
    create_pod(fleet, -1);
    return true;
}

static void decide(struct fleet *fleet, struct text pods)
{
    bool is_terminating = field(fleet, "metadata.deletionTimestamp").size;
    bool has_finalizer = json_has_string(field(fleet, "metadata.finalizers"), FINALIZER);
    bool is_current =
        number(fleet, "status.observedGeneration") == number(fleet, "metadata.generation");
    if (!has_finalizer && !is_terminating) {
        set_finalizer(fleet, true);
        return;
    }
    if (has(fleet, STATUS_FIRST) && !is_terminating && !is_current) {
        fleet->is_working = true;
        write_status(fleet);
        return;
    }
    bool skips = has(fleet, STATUS_FIRST) && !is_terminating && !fleet->is_working;
    if (!skips && mend_pods(fleet, pods, is_terminating))
        return;
    fleet->is_working = false;
    if (is_terminating && has_finalizer && !has(fleet, KEEP_FINALIZER))
        set_finalizer(fleet, false);
    else if (!is_terminating &&
             (!is_current || wants_pass(fleet) || has(fleet, REQUEUE_AT_ONCE) ||
              !text_is(json_word(field(fleet, "status.colour")), fleet->controller->colour)))
        write_status(fleet);
    else
        end_pass(fleet, false);
}

static void on_pods(void *context, const struct api_answer *answer)
{
    if (answer->problem)
        retry(context, answer->code);
    else
        decide(context, json_get(answer->body, "items"));
}

static void take_fleet(struct fleet *fleet, struct text json)
{
    string_replace(&fleet->json, text_copy(json));
    if (!text_is(json_get_word(json, "metadata.uid"), fleet->uid)) {
        string_replace(&fleet->uid, json_get_string(json, "metadata.uid"));
        fleet->has_helper = false;
        fleet->is_adopted = !field(fleet, "status").size;
    }
    if (!json.size || (has(fleet, FORGET_ON_RESTART) && !fleet->is_adopted)) {
        end_pass(fleet, false);
        return;
    }
    AUTO_FREE char *path = string_format("/api/v1/namespaces/%s/pods?labelSelector=fleet%%3D%s",
                                         fleet->namespace, fleet->name);
    api_send(client_of(fleet), "GET", path, NO_TEXT, on_pods, fleet);
}

static void on_fleet(void *context, const struct api_answer *answer)
{
    if (answer->problem && answer->code != 404)
        retry(context, answer->code);
    else
        take_fleet(context, answer->problem ? NO_TEXT : answer->body);
}

static void start_pass(void *context)
{
    struct fleet *fleet = context;
    AUTO_FREE char *path = own_path(fleet, "");
    fleet->is_busy = true;
    if (has(fleet, TRUST_FLEET_CACHE))
        take_fleet(fleet, mirror_get(&fleet->controller->fleets, fleet->key));
    else
        api_send(client_of(fleet), "GET", path, NO_TEXT, on_fleet, fleet);
}

/* Following the cluster */

static void beat(void *context)
{
    struct fleet *fleet = context;
    fleet->is_beat_due = true;
    look_after(fleet, 0);
    timer_after(fleet->controller->subject.clock, &fleet->beat, fleet->controller->heartbeat);
}

static struct fleet *fleet_of(struct controller *self, struct text namespace, struct text name)
{
    AUTO_FREE char *key = string_format("%.*s/%.*s", TEXT_ARG(namespace), TEXT_ARG(name));
    struct map_entry *slot = map_slot(&self->known, text_of(key));
    if (slot->value)
        return slot->value;
    struct fleet *fleet = slot->value = NEW(struct fleet);
    *fleet = (struct fleet){self,
                            string_copy(key),
                            text_copy(namespace),
                            text_copy(name),
                            .pass = {.fire = start_pass, .context = fleet},
                            .beat = {.fire = beat, .context = fleet}};
    if (self->heartbeat)
        timer_after(self->subject.clock, &fleet->beat, self->heartbeat);
    return fleet;
}

static bool differ_in(struct text before, struct text after, const char *path)
{
    return !text_equal(json_get(before, path), json_get(after, path));
}

/* It has only the sizes that it was shown, as is fair. */
static void note_size(struct controller *self, struct text json)
{
    AUTO_FREE char *path = string_format("/api/v1/namespaces/%.*s/configmaps",
                                         TEXT_ARG(json_get_word(json, "metadata.namespace")));
    AUTO_FREE char *name =
        string_format("size-%lld", (long long)json_get_integer(json, "spec.size", 0));
    subject_send(self->subject.client, "POST", path, NULL, NULL, "{'metadata':{'name':%s}}", name);
}

static void on_fleet_event(void *context, UNUSED const char *key, struct text before,
                           struct text after)
{
    struct controller *self = context;
    bool is_filtered = subject_has(&self->subject, IGNORE_CONFLICTS) &&
                       !differ_in(before, after, "metadata.generation") &&
                       !differ_in(before, after, "metadata.uid");
    if (self->keeps_history && after.size && differ_in(before, after, "spec.size"))
        note_size(self, after);
    if (after.size && !is_filtered && differ_in(before, after, "metadata.resourceVersion"))
        look_after(fleet_of(self, json_get_word(after, "metadata.namespace"),
                            json_get_word(after, "metadata.name")),
                   self->batch);
}

static void on_pod_event(void *context, UNUSED const char *key, struct text before,
                         struct text after)
{
    struct controller *self = context;
    struct text pod = after.size ? after : before;
    struct text name = json_get_word(pod, "metadata.labels.fleet");
    bool is_filtered = subject_has(&self->subject, TRUST_POD_CACHE) && !before.size;
    if (!name.size || is_filtered || !differ_in(before, after, "metadata.resourceVersion"))
        return;
    struct fleet *fleet = fleet_of(self, json_get_word(pod, "metadata.namespace"), name);
    fleet->is_working |= !after.size;
    look_after(fleet, self->batch);
}

#define AT(member) offsetof(struct controller, member)

int main(UNUSED int count, char **words)
{
    static const struct option options[] = {
        {"heartbeat", 0, "D", option_duration, AT(heartbeat), "write each status so often"},
        {"batch", 0, "D", option_duration, AT(batch), "wait so long after an event"},
        {"passes", 0, "N", option_count, AT(passes), "count up to N in each status, by passes"},
        {"history", 0, NULL, option_flag, AT(keeps_history), "make a ConfigMap for each size seen"},
        {"colour", 0, "WORD", option_string, AT(colour), "keep this in each status (blue)"},
        {0},
    };
    static struct controller self = {.colour = "blue"};
    signal(SIGURG, wake_up);
    subject_start(&self.subject, "reference-controller", options, controller_bugs, words);
    self.fleets = (struct mirror){on_fleet_event, .context = &self};
    self.pods = (struct mirror){on_pod_event, .context = &self,
                                .misses_deletions = subject_has(&self.subject, MISS_DELETIONS)};
    mirror_start(&self.fleets, self.subject.client, GROUP_PATH "/fleets");
    mirror_start(&self.pods, self.subject.client, "/api/v1/pods");
    reflector_start_from_any_state(self.fleets.reflector);
    subject_run(&self.subject);
}
