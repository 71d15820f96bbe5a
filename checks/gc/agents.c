#include "checks/gc/agents.h"

#include "checks/gc/canary.h"
#include "checks/ownership.h"

#include <assert.h>

enum { MOST_AGENTS = 1000 };

/* A deletion that is a failure if its agent is the collector. */
struct suspicion {
    const struct check *check;
    story lines;
    char *message;
};

struct agents {
    struct judge *judge;
    struct map by_name; /* each that the subject has used, to its first suspicion or NULL */
    char *collector;    /* NULL until it is known */
    struct timer canary;
    bool has_sent_canary;
};

/* With its slash. The caller frees it. */
static char *product_of(const char *agent)
{
    return string_format("%.*s/", (int)strcspn(agent, "/"), agent);
}

static bool has_siblings(const struct agents *agents, const char *agent)
{
    AUTO_FREE char *product = product_of(agent);
    if (!agents->judge->options.runs_alone && text_starts(text_of(agent), product))
        MAP_EACH_UNDER (entry, &agents->by_name, product)
            if (!text_is(entry->key, agent))
                return true;
    return false;
}

enum agent_kind agents_identify(const struct agents *agents, const struct request *request)
{
    assert(request->author == AUTHOR_SUBJECT);
    if (string_equal(request->agent, agents->collector) && agents->collector)
        return AGENT_COLLECTOR;
    if (!has_siblings(agents, request->agent))
        return AGENT_COLLECTOR;
    return agents->collector ? AGENT_OTHER : AGENT_UNKNOWN;
}

static void free_suspicion(void *value)
{
    struct suspicion *suspicion = value;
    if (suspicion) {
        story_free(&suspicion->lines);
        free(suspicion->message);
    }
    free(suspicion);
}

static void fail_for(struct agents *agents, struct suspicion *suspicion)
{
    judge_fail(agents->judge, suspicion->check->name, &suspicion->lines, "%s", suspicion->message);
    suspicion->lines = (story){0};
}

void agents_blame(struct agents *agents, const struct request *request, const struct check *check,
                  story *lines, char *message)
{
    struct suspicion *suspicion = NEW(struct suspicion);
    *suspicion = (struct suspicion){check, *lines, message};
    enum agent_kind kind = agents_identify(agents, request);
    if (kind == AGENT_COLLECTOR)
        fail_for(agents, suspicion);
    if (kind == AGENT_UNKNOWN && !map_get(&agents->by_name, text_of(request->agent)))
        map_put(&agents->by_name, text_of(request->agent), suspicion);
    else
        free_suspicion(suspicion);
}

/* It is IDENTIFYING_CANARY. */
static void send_canary(void *context)
{
    struct agents *agents = context;
    struct canary canary = {.kind = &orphan_canary, .api = agents->judge->api, .number = -1};
    struct error ignored; /* the collector then stays unknown, which the verdict says */
    canary_release(&canary, &ignored);
}

static void on_request(void *context, const struct request *request)
{
    struct agents *agents = context;
    struct fakeapi *api = agents->judge->api;
    if (request->author != AUTHOR_SUBJECT || agents->collector ||
        agents->by_name.count >= MOST_AGENTS)
        return;
    map_slot(&agents->by_name, text_of(request->agent));
    if (!agents->has_sent_canary && !fakeapi_is_proxy(api) &&
        has_siblings(agents, request->agent)) {
        agents->has_sent_canary = true;
        timer_after(fakeapi_clock(api), &agents->canary, 0);
    }
}

/* No canary is put into a real cluster, so any orphan must do there. Pods are left out, as several
 * controllers clear those away. */
static bool marks_collector(struct fakeapi *api, const struct object *deleted)
{
    if (!fakeapi_is_proxy(api))
        return canary_is(deleted->name);
    return !string_equal(collection_name(deleted->collection), "pods") &&
           ownership_is_orphan(api, deleted);
}

static void identify(struct agents *agents, const struct change *change,
                     const struct request *request)
{
    if (agents->collector || !ownership_is_collection(change, request) ||
        !marks_collector(agents->judge->api, change->previous))
        return;
    agents->collector = string_copy(request->agent);
    struct suspicion *suspicion = map_get(&agents->by_name, text_of(request->agent));
    if (suspicion)
        fail_for(agents, suspicion);
}

/* Only a collector's own work puts off its deadline: it may rewrite something else for ever. */
static bool is_progress(const struct agents *agents, const struct change *change,
                        const struct request *request)
{
    if (change->author != AUTHOR_SUBJECT || !change->previous ||
        agents_identify(agents, request) != AGENT_COLLECTOR)
        return false;
    struct text before = change->previous->metadata, after = change->object->metadata;
    return ownership_is_collection(change, request) || change->type == CHANGE_DELETED ||
           json_get(after, "ownerReferences").size < json_get(before, "ownerReferences").size ||
           json_get(after, "finalizers").size < json_get(before, "finalizers").size;
}

static void on_change(void *context, const struct change *change, const struct request *request)
{
    struct agents *agents = context;
    identify(agents, change, request);
    if (is_progress(agents, change, request))
        agents->judge->progressed = change->time;
}

char *agents_explain_blindness(const void *shared)
{
    const struct agents *agents = shared;
    if (!agents->collector)
        MAP_EACH (entry, &agents->by_name)
            if (entry->value)
                return string_format("the subject runs several controllers, and none showed itself "
                                     "to be the collector, so this was not judged: %s",
                                     ((const struct suspicion *)entry->value)->message);
    return NULL;
}

void *agents_start(struct judge *judge)
{
    static const struct observer observer = {.on_change = on_change, .on_request = on_request};
    struct agents *agents = NEW(struct agents);
    *agents = (struct agents){.judge = judge, .canary = {.fire = send_canary, .context = agents}};
    fakeapi_observe(judge->api, &observer, agents);
    return agents;
}

void agents_stop(void *shared)
{
    struct agents *agents = shared;
    fakeapi_ignore(agents->judge->api, agents);
    timer_stop(fakeapi_clock(agents->judge->api), &agents->canary);
    map_clear(&agents->by_name, free_suspicion);
    free(agents->collector);
    free(agents);
}
