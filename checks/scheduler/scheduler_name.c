#include "checks/scheduler/scheduler_name.h"

#include "checks/canary.h"
#include "checks/scheduler/bind.h"
#include "fakeapi/load.h"

struct state {
    struct check_state base;
    char *suspicion; /* what the first bind of another name's pod was; or NULL */
    story lines;     /* of that bind */
    struct timer probe;
};

static bool is_foreign(const struct judge *judge, const struct object *pod)
{
    return !text_is(pod_scheduler(pod->json), judge->options.scheduler_name);
}

/* It asks for nothing and tolerates all, so that a subject which takes it for its own binds it. */
static void send_probe(void *context)
{
    struct error ignored; /* with no probe, the case stays passed over */
    load_object(
        ((struct check_state *)context)->judge->api,
        TEXT("{\"apiVersion\":\"v1\",\"kind\":\"Pod\",\"metadata\":{\"name\":\"" IDENTIFYING_CANARY
             "\"},\"spec\":{\"schedulerName\":\"" NOBODY "\",\"tolerations\":[{\"operator\":"
             "\"Exists\"}],\"containers\":[{\"name\":\"main\",\"image\":\"pause\"}]}}"),
        AUTHOR_SERVER, &ignored);
}

/* The caller frees it. */
static char *describe(const struct bind *bind)
{
    return string_format("%s was bound to node %.*s, although it names the scheduler \"%.*s\"",
                         bind->pod->key, TEXT_ARG(bind->node),
                         TEXT_ARG(pod_scheduler(bind->pod->json)));
}

static void judge_bind(struct state *state, struct bind *bind)
{
    struct judge *judge = bind->judge;
    if (!bind_find_views(bind)) {
        counts_pass_over(&state->base.counts, NOT_SHOWN);
    } else if (text_is(pod_scheduler(bind->pod->json), NOBODY)) {
        AUTO_FREE char *words = describe(bind);
        story lines = {0};
        bind_tell(bind, &lines);
        state->base.counts.judged++;
        judge_fail(judge, respects_scheduler_name_check.name, &lines, "%s", words);
    } else {
        counts_pass_over(
            &state->base.counts,
            "the subject bound a pod of another scheduler, whose name it may also have");
        if (state->suspicion || fakeapi_is_proxy(judge->api))
            return;
        state->suspicion = describe(bind);
        bind_tell(bind, &state->lines);
        state->probe = (struct timer){.fire = send_probe, .context = state};
        timer_after(fakeapi_clock(judge->api), &state->probe, 0);
    }
}

static void on_change(void *context, const struct change *change, const struct request *request)
{
    struct state *state = context;
    struct judge *judge = state->base.judge;
    const struct object *pod = change->object;
    struct bind bind;
    if (bind_of_change(judge, change, request, &bind)) {
        if (is_foreign(judge, pod))
            judge_bind(state, &bind);
    } else if (change->author == AUTHOR_SUBJECT && placement_is_bind(request) && state->suspicion &&
               string_equal(pod->name, IDENTIFYING_CANARY)) {
        state->base.counts.judged++;
        judge_fail(judge, respects_scheduler_name_check.name, &state->lines,
                   "%s; so was a pod that names a scheduler which kubetape made up",
                   state->suspicion);
        state->lines = (story){0};
    }
}

/* Those that it has left alone. */
static void count(const void *context, struct counts *counts)
{
    const struct judge *judge = ((const struct check_state *)context)->judge;
    MAP_EACH (entry, census_on(census_of(judge), NO_TEXT)) {
        const struct object *pod = census_pod(entry);
        counts->judged += is_foreign(judge, pod) && !canary_is(pod->name) &&
                          view_of(&judge->view, "pods", pod->key);
    }
}

static void clear(void *context)
{
    struct state *state = context;
    timer_stop(fakeapi_clock(state->base.judge->api), &state->probe);
    story_free(&state->lines);
    free(state->suspicion);
}

const struct check respects_scheduler_name_check = {
    .name = "respects-scheduler-name",
    .symptom = "ignored-scheduler-name",
    .weight = WEIGHT_PART,
    .is_occasional = true,
    .state_size = sizeof(struct state),
    .observer.on_change = on_change,
    .count = count,
    .clear = clear,
};
